"""Networks for tables as the first release stored them. The files are never regenerated.

version1/tables holds 22 rows of scikit-learn's iris, two runs of nine steps on them, and a checkpoint taken after 20
rows of the second epoch. It also holds a classifier fitted on all of iris and a constant column. After so few steps,
batch norm's stored statistics are still mostly their starting values.
"""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from sklearn.datasets import load_iris

from gmulab.data.dataset import Dataset
from gmulab.errors import GmulabError
from gmulab.migrations import current_model
from gmulab.models import build
from gmulab.sklearn import GMUClassifier
from gmulab.storage import read_document
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.loop import fit
from gmulab.training.settings import Training
from gmulab.training.store import construct, load_model

STORED = Path(__file__).with_name("version1") / "tables"
EXPECTED = json.loads((STORED / "expected.json").read_text())
DATA = Dataset.load(STORED / "dataset")
FLOWERS = load_iris(as_frame=True).data.assign(year=2019.0)[::50]


def test_a_dataset_is_still_one_of_classes():
    assert (DATA.classes, DATA.regression, len(DATA.splits["train"])) == (3, False, 22)


@pytest.mark.parametrize("name", ["gmu_s", "resnet_1_1"])
def test_a_run_and_its_state_dict_predict_what_they_did(name):
    run, built, again = load_model(STORED / name), *(build(name, (4,), 3, width=4).eval() for _ in range(2))
    built.load_state_dict(load_file(STORED / name / "last_epoch.safetensors"))
    again.load_state_dict(dict(built.state_dict()))
    for model in (run, built, again):
        outputs = model(torch.from_numpy(DATA.splits["train"].x[::8])).detach()
        np.testing.assert_allclose(outputs, EXPECTED[name], atol=1e-4)


def test_a_checkpoint_resumes_although_its_batches_were_uneven(tmp_path):
    model, training = (
        construct(current_model(read_document(STORED / "gmu_s/model.json"))),
        Training(epochs=2, batch_size=10),
    )
    checkpoint = Checkpoint(Path(shutil.copy(STORED / "checkpoint.pt", tmp_path)), 600)
    rows = DATA.splits["train"]
    history = fit(model, rows, training, classes=3, seed=0, device=torch.device("cpu"), checkpoint=checkpoint)
    first, second = (row["loss"] for row in history.curve)
    assert (first, second) == (EXPECTED["losses"][0], pytest.approx(EXPECTED["losses"][1], rel=0.05))


@pytest.mark.parametrize("form", ["safetensors", "pickle"])
def test_a_classifier_predicts_what_it_did_and_can_be_stored_again(form, tmp_path):
    path = STORED / f"classifier.{form}"
    classifier = pickle.loads(path.read_bytes()) if form == "pickle" else GMUClassifier.load(path)
    classifier.save(tmp_path / "again")
    for each in (classifier, GMUClassifier.load(tmp_path / "again"), pickle.loads(pickle.dumps(classifier))):
        np.testing.assert_allclose(each.predict_proba(FLOWERS), EXPECTED["classifier"], atol=1e-9)
        assert (each.class_weight, each.classes_[0], each.feature_names_in_[4]) == ({"setosa": 2}, "setosa", "year")
        assert (each.data_min_[0], each.data_range_[0]) == pytest.approx((4.3, 3.6))
    with pytest.raises(GmulabError, match=r"has gaps.*Fit it again"):
        classifier.predict(FLOWERS.assign(year=np.nan))


@pytest.mark.parametrize("form", ["safetensors", "pickle"])
def test_a_classifier_from_before_calibration_predicts_what_it_did(form, tmp_path):
    """It was fitted on the first 120 rows of iris, with balanced class weights."""
    path = Path(__file__).with_name("version2") / f"classifier.{form}"
    expected = json.loads(path.with_suffix(".json").read_text())
    classifier = pickle.loads(path.read_bytes()) if form == "pickle" else GMUClassifier.load(path)
    classifier.save(tmp_path / "again")
    rows = load_iris(as_frame=True).data[:120:10]
    for each in (classifier, GMUClassifier.load(tmp_path / "again")):
        np.testing.assert_allclose(each.predict_proba(rows), expected["probabilities"], atol=1e-9)
        assert (list(each.predict(rows)), each.get_params()["calibrate"]) == (expected["classes"], False)
