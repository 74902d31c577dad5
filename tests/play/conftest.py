from contextlib import chdir

import numpy as np
import pytest
import yaml
from PIL import Image

from gmulab.config.load import load_config
from gmulab.play.lineup import of_scale
from gmulab.project.layout import create_project
from gmulab.studies.plan import Plan
from tests.running import carry_out

# A user's classes may have long names, and names that HTML or Gradio's templates would read as code.
CLASSES = ["a_class_whose_name_goes_on_and_on_" * 3, "<b>bold & ${1+1} {{value}} " + "and many more words " * 4 + "end"]


def photographs(folder):
    """The settings of a new dataset of colour images."""
    rng = np.random.default_rng(0)
    for name in CLASSES:
        (folder / name).mkdir(parents=True)
        for number in range(25):
            Image.fromarray(rng.integers(0, 256, (32, 32, 3), np.uint8)).save(folder / name / f"{number}.png")
    return {"kind": "image_folder", "path": str(folder), "shape": [3, 32, 32], "rows": [40, 10]}


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A project whose only runs are the smoke scale's grey and colour networks."""
    create_project(folder := tmp_path_factory.mktemp("play") / "project")
    few = {"adaptation": None, "corruptions": ["fog"]}
    colour = few | {"models": ["vgg16"], "dataset": "photographs"}
    experiments = {"mnist": few, "fashion_mnist": None, "smallnorb": None, "cifar10": colour}
    settings = {"scale": "smoke", "only": ["vision"], "studies": {"vision": {"seeds": 1, "experiments": experiments}}}
    settings["datasets"] = {"photographs": photographs(folder / "photographs")}
    (folder / "config/config.yaml").write_text(yaml.safe_dump(settings))
    with chdir(folder):
        carry_out(Plan(load_config()))
    return folder


@pytest.fixture(scope="session")
def lineups(project):
    with chdir(project):
        return of_scale(None)
