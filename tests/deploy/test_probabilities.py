"""A comparison's probabilities on new rows, and the rows that calibrate each of its splits."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score, log_loss

from gmulab.compare import scoring
from gmulab.data.context import Context
from gmulab.storage import write_document
from gmulab.training.probabilities import Calibration
from tests.running import gmulab


@pytest.fixture(scope="module")
def rare():
    """About one row in eight is positive, with the probability "truth"."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(5000, 3)).round(3), columns=["a", "b", "c"])
    truth = expit(1.5 * frame["a"] - 2.7)
    return frame.assign(y=(rng.random(5000) < truth).astype(int), truth=truth)


@pytest.mark.parametrize("metric", ["balanced_accuracy", "accuracy"])
def test_probabilities_match_the_truth_and_predictions_serve_the_metric(compare, rare, tmp_path, metric):
    rare[:1000].drop(columns="truth").to_csv(tmp_path / "rare.csv", index=False)
    new = rare[1000:].reset_index(drop=True)
    new.to_csv(tmp_path / "new.csv", index=False)
    folder, printed = compare(tmp_path / "rare.csv", "--target", "y", "--seeds", 3, "--epochs", 2, "--metric", metric)
    assert "Log loss" in printed and "ROC AUC" in printed
    assert "Calibration" in (folder / "index.html").read_text("utf-8")
    for model in ("xgboost", "gmu_s", "linear"):
        gmulab("predict", folder, tmp_path / "new.csv", "--out", tmp_path / "out.csv", "--model", model)
        found = pd.read_csv(tmp_path / "out.csv")
        assert found["probability_1"].mean() == pytest.approx(new["y"].mean(), abs=0.04)
    assert log_loss(new["y"], found["probability_1"]) < 1.03 * log_loss(new["y"], new["truth"])
    if metric == "accuracy":
        assert list(found["prediction"]) == list(found["probability_1"] > 0.5)
    else:
        assert balanced_accuracy_score(new["y"], found["prediction"]) > 0.72

    gmulab("export", folder, "--out", tmp_path / "model.onnx", "--model", "linear")
    feed = {name: new[name].to_numpy() for name in "abc"}
    probabilities, predictions = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, feed)
    np.testing.assert_allclose(probabilities[:, 1], found["probability_1"], atol=1e-5)
    assert list(predictions.astype(int)) == list(found["prediction"])


@pytest.mark.parametrize(
    ("in_time_order", "expected"),
    [
        (False, [{8, 9, 3, 4, 5}, {8, 9, 0, 1, 4, 5}, {8, 9, 0, 1, 2, 3}]),
        (True, [{8, 9}, {8, 9, 0, 1}, {8, 9, 0, 1, 2, 3}]),
    ],
)
def test_no_split_is_calibrated_on_its_own_rows_or_on_later_ones(tmp_path, monkeypatch, in_time_order, expected):
    held_out = {"inner": [8, 9], "0 ": [0, 1, 2], "1 ": [2, 3], "2 ": [4, 5]}
    for name, rows in held_out.items():
        write_document(tmp_path / name / "outputs.json", {"provenance": {}})
        # Each row's outputs are its number, so that the fit shows which rows it was given.
        np.savez(tmp_path / name / "outputs.npz", outputs=np.c_[rows, rows], truth=np.array(rows) % 2, rows=rows)
    given = []
    monkeypatch.setattr(
        scoring, "fit_calibration", lambda outputs, _: given.append(set(outputs[:, 0])) or Calibration()
    )
    context = Context(tmp_path, {name: tmp_path / name for name in held_out})
    options = {"seeds": [0, 1, 2], "settings": [""], "metrics": ["log_loss"], "calibrate": True, "likeliest": False}
    scoring.calibrate_and_score(context, **options, in_time_order=in_time_order)
    assert given == [*expected, {0, 1, 2, 3, 4, 5, 8, 9}]
