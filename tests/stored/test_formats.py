"""Files that an earlier release wrote, which every later one must open. They are never regenerated.

version1 holds a run of a tiny GMU-CNN on made-up images, its outputs for INPUTS, the metrics of its study, and a
checkpoint of `network()` taken in its second epoch.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from gmulab.config.load import load_config
from gmulab.data.dataset import Split
from gmulab.errors import GmulabError
from gmulab.nn import GMU
from gmulab.storage import read_document
from gmulab.studies.plan import Plan
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.loop import fit
from gmulab.training.settings import Training
from gmulab.training.store import SELECTIONS, load_model
from gmulab.verdicts.statistics import summarise

STORED = Path(__file__).with_name("version1")
INPUTS = (torch.arange(2 * 28 * 28).view(2, 1, 28, 28) ** 2 % 251 / 251).tril()
ROWS = Split((np.arange(60).reshape(20, 3) ** 2 % 17 / 17).astype(np.float32), np.arange(20) % 2)


def network():
    return nn.Sequential(GMU(3, 4, 1), nn.BatchNorm1d(4), nn.Linear(4, 2))


def train(checkpoint):
    training = Training(epochs=3, batch_size=10, learning_rate=0.01)
    return fit(network(), ROWS, training, classes=2, seed=0, device=torch.device("cpu"), checkpoint=checkpoint)


@pytest.mark.parametrize("selection", SELECTIONS)
def test_a_run_predicts_what_it_did(selection):
    expected = json.loads((STORED / "expected.json").read_text())["outputs"][selection]
    with torch.no_grad():
        np.testing.assert_allclose(load_model(STORED / "run", selection)(INPUTS), expected, atol=1e-4)
    assert Training(**read_document(STORED / "run/record.json")["params"]["training"]).epochs == 4


def test_a_checkpoint_resumes(tmp_path):
    history = train(Checkpoint(Path(shutil.copy(STORED / "checkpoint.pt", tmp_path)), seconds=600))
    expected = json.loads((STORED / "expected.json").read_text())["losses"]
    assert [row["loss"] for row in history.curve] == pytest.approx(expected, rel=1e-4)


def test_metrics_open_as_a_record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = shutil.copytree(STORED / "metrics", Path("results/recorded/vision"))
    plan = Plan(load_config({"scale": "recorded"}))
    assert (plan.schedule.tasks, list(plan.studies)) == ({}, ["vision"])
    summarise(**plan.statistics["vision"].call["options"])
    expected = pd.read_csv(folder / "metrics.csv").groupby(["model", "setting", "metric"], sort=False)["value"].mean()
    assert list(pd.read_csv(folder / "summary.csv")["mean"]) == pytest.approx(list(expected))


def test_a_later_version_is_refused(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    (run / "model.json").write_text(json.dumps(read_document(run / "model.json") | {"format_version": 99}))
    with pytest.raises(GmulabError, match="Upgrade gmulab"):
        load_model(run)
