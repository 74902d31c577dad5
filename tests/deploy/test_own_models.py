"""`gmulab compare`, `predict` and `export` in a project that declares layers and models of its own."""

import subprocess
import sys
from pathlib import Path

import onnxruntime
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_iris

from gmulab.deploy.bundle import Bundle
from gmulab.errors import GmulabError
from gmulab.models.catalogue import declare
from gmulab.project.layout import create_project
from tests.running import compare_in_process, gmulab

OPTIONS = ("iris.csv", "--target", "target", "--seeds", 1, "--epochs", 20, "--width", 4, "--out", "out")
SOURCE = """
from torch import nn
from {name}_parts import HIDDEN

def build(input_shape, classes, slope=0.01):
    return nn.Sequential(nn.Linear(input_shape[0], HIDDEN), nn.LeakyReLU(slope), nn.Linear(HIDDEN, classes))
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    create_project(tmp_path / "my project")
    monkeypatch.chdir(tmp_path / "my project")
    monkeypatch.setattr(sys, "path", list(sys.path))
    load_iris(as_frame=True).frame.to_csv("iris.csv", index=False)


def configure(compared, studies=None, **settings):
    """Write config.yaml, with the names of the models that are `compared`."""
    tables = {"models": compared, "xgboost": None, "training": {"learning_rate": 0.03}}
    settings["studies"] = {"compare": {"tables": tables}, **(studies or {})}
    Path("config/config.yaml").write_text(yaml.safe_dump(settings))


def write_model(name, **entry):
    """The `models` of a config. A process imports a module only once, so each test gives its own a new `name`."""
    Path(f"{name}.py").write_text(SOURCE.format(name=name))
    Path(f"{name}_parts.py").write_text("HIDDEN = 16\n")
    return {"Mine": {"builder": f"{name}:build", "example": [21], "label": "My net", **entry}}


def command(*arguments):
    """A fresh process, which knows only what its folder declares."""
    main = [sys.executable, "-P", "-c", "from gmulab.cli import main; main()"]
    return subprocess.run([*main, *map(str, arguments)], capture_output=True, text=True)


def test_a_users_model_goes_through_snakemake_to_predictions_and_onnx():
    configure(["tabular_resnet", "Mine"], models=write_model("mynet"))
    compared = command("compare", *OPTIONS)
    assert compared.returncode == 0, compared.stderr
    assert "My net scored" in compared.stdout

    predicting = ("predict", "out", "iris.csv", "--out", "p.csv", "--model", "Mine")
    assert command(*predicting).returncode == 0
    predicted = pd.read_csv("p.csv")["prediction"]
    iris = pd.read_csv("iris.csv")
    assert (predicted == iris.pop("target")).mean() > 0.9
    assert command("export", "out", "--out", "mine.onnx", "--model", "my net").returncode == 0
    columns = {name: values.to_numpy() for name, values in iris.items()}
    (exported,) = onnxruntime.InferenceSession("mine.onnx").run(["prediction"], columns)
    assert list(exported) == list(predicted.astype(str))

    Path("mynet_parts.py").write_text("HIDDEN = 128\n")
    assert "do not fit the network that mynet:build now builds" in command(*predicting).stderr


def test_a_builder_that_can_be_imported_is_refused_unless_it_is_declared():
    configure(["Mine"], models=write_model("undeclared"))
    compare_in_process(*OPTIONS)
    for arguments in (("predict", "out", "iris.csv", "--out", "p.csv"), ("export", "out", "--out", "m.onnx")):
        declare({}, {})
        with pytest.raises(GmulabError, match="'undeclared:build', which is not in"):
            gmulab(*arguments, "--model", "Mine")


def test_other_options_make_another_comparison_and_a_mistake_moves_nothing():
    configure(["Mine"], models=write_model("changing"))
    compare_in_process(*OPTIONS)
    configure(["Mine"], models=write_model("changing", options={"slop": 0.5}))
    with pytest.raises(GmulabError, match=r'the model "Mine": calling changing:build.*slop'):
        compare_in_process(*OPTIONS)
    assert not Path("out/earlier").exists()
    configure(["Mine"], models=write_model("changing", options={"slope": 0.5}))
    compare_in_process(*OPTIONS)
    options = [Bundle.load(Path(folder)).models["Mine"].description["options"] for folder in ("out/earlier/1", "out")]
    assert options == [{}, {"slope": 0.5}]


def test_layers_and_studies_that_it_does_not_use_change_nothing():
    configure(["tabular_resnet"])
    compare_in_process(*OPTIONS)
    Path("broken.py").write_text("class Layer(:\n")
    Path("config/studies/unfinished.yaml").write_text("plan: broken:plan\n")
    # The leaderboard would refuse the name "control", which one of its own arms has.
    layers = {"broken": "broken:Layer", "gone": "nowhere:Layer", "control": "torch.nn:Conv2d"}
    vision = {"experiments": {"mnist": {"models": ["gone_cnn"]}}}
    configure(["tabular_resnet"], {"vision": vision}, layers=layers)
    assert "networks are already trained" in compare_in_process(*OPTIONS)
    assert not Path("out/earlier").exists()
