"""What earlier releases of `gmulab compare` left. The files are never regenerated.

version1/compare.zip has iris and its comparison, from before any models were kept. version1/models has the first
models.safetensors, with new rows and their predictions.
"""

import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gmulab.deploy.bundle import Bundle
from gmulab.errors import GmulabError
from tests.running import compare_in_process, gmulab

STORED = Path(__file__).with_name("version1")
OPTIONS = ("--target", "species", "--seeds", 1, "--epochs", 1, "--width", 4, "--out", "out")
# The second release stored this in its models, for that iris.csv and OPTIONS.
SOURCE = "5d939b7e1c49ce0523a05e59f61e9a81cbb75ac9acfc4d18891e38ccf19115b5"


@pytest.fixture
def first_comparison(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    zipfile.ZipFile(STORED / "compare.zip").extractall()


def test_stored_models_still_give_their_predictions(tmp_path):
    folder = STORED / "models"
    for model, expected in pd.read_csv(folder / "expected.csv").groupby("model"):
        gmulab("predict", folder, folder / "new.csv", "--out", tmp_path / "out.csv", "--model", model)
        np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["probability_True"], expected["value"], atol=1e-5)


def test_their_columns_get_the_ranges_that_new_rows_are_checked_against():
    inputs = Bundle.load(STORED / "models").inputs
    numbers = [column for column in inputs["encoder"]["columns"] if column["kind"] == "number"]
    ranges = [inputs["schema"]["columns"][column["name"]]["range"] for column in numbers]
    assert ranges == [[column["low"], column["high"]] for column in numbers] != []


def test_a_folder_without_models_gets_them_from_another_run(first_comparison):
    runs = {path: path.read_bytes() for path in Path("out/work/results/runs").rglob("*.safetensors")}
    with pytest.raises(GmulabError, match=r"holds no fitted model.*Run `gmulab compare` again"):
        gmulab("predict", "out", "iris.csv", "--out", "predicted.csv")
    compare_in_process("iris.csv", *OPTIONS)
    gmulab("predict", "out", "iris.csv", "--out", "predicted.csv")
    assert (pd.read_csv("predicted.csv")["prediction"] == pd.read_csv("iris.csv")["species"]).mean() > 0.9
    assert runs and {path: path.read_bytes() for path in runs} == runs


def test_the_second_releases_models_are_set_aside_since_their_recipe_was_another(first_comparison):
    shutil.rmtree("out")
    compare_in_process("iris.csv", *OPTIONS)
    compare_in_process("iris.csv", *OPTIONS)
    assert not Path("out/earlier").exists()
    replace(Bundle.load(Path("out")), source=SOURCE).save(Path("out"))
    compare_in_process("iris.csv", *OPTIONS)
    assert Bundle.load(Path("out/earlier/1")).source == SOURCE[:12]
