"""What commit 7e45acd stored.

version2/catalogue.json has each of its models as a run described it. version2/project.zip has the config.yaml and the
results of a folder from its `gmulab init`, with tiny networks on made-up data.
"""

import json
import zipfile
from pathlib import Path

import pytest

from gmulab.config.load import load_config
from gmulab.errors import GmulabError
from gmulab.migrations import current_model
from gmulab.models.catalogue import specification
from gmulab.runs import load_network
from gmulab.studies.plan import Plan, Project
from tests.running import carry_out, gmulab

STORED = Path(__file__).with_name("version2")


def test_each_of_its_models_is_todays_model_of_that_name():
    stored = json.loads((STORED / "catalogue.json").read_text())
    assert len(stored) > 40
    assert {name: current_model(model) for name, model in stored.items()} == {
        name: specification(name) for name in stored
    }


def test_its_folder_upgrades_and_keeps_every_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = zipfile.ZipFile(STORED / "project.zip")
    zipfile.ZipFile(project.open(".gmulab-init.zip")).extractall()
    project.extractall()
    before = {file: file.read_text() for file in Path().glob("results/smoke/*/metrics.csv")}
    layers = {
        type(layer).__name__
        for run in Path("results/runs").rglob("model.json")
        for layer in load_network(run).modules()
    }
    assert len(before) == 2 and {"GMU", "GMUConv2d"} <= layers

    with pytest.raises(GmulabError, match="gmulab init --upgrade"):
        Project({})
    assert "config/config.yaml: updated, with your edits" in gmulab("init", "--upgrade", ".")
    assert Project({}).scale == "smoke"
    assert "stale, because an earlier release made it" in gmulab("status")
    gmulab("keep", "--yes")
    monkeypatch.setattr("gmulab.training.train.fit_together", lambda *_, **__: pytest.fail("a network was trained"))
    carry_out(Plan(load_config()))
    assert {file: file.read_text() for file in before} == before
