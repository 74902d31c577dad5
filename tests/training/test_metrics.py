"""The metrics against their definitions, and regression through the tasks `train` and `evaluate`."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.errors import GmulabError
from gmulab.models.catalogue import specification
from gmulab.training.evaluate import evaluate
from gmulab.training.metrics import score
from gmulab.training.scoring import as_predictions
from gmulab.training.store import load_model
from gmulab.training.train import train


@given(st.integers(0, 99), st.integers(2, 4), st.booleans())
def test_classification_metrics_follow_their_definitions(seed, present, one_absent):
    rng = np.random.default_rng(seed)
    truth, logits = rng.permutation(20) % present, rng.normal(size=(20, present + one_absent))
    p, guess = np.exp(logits) / np.exp(logits).sum(1, keepdims=True), logits.argmax(1)
    f1 = [2 * np.sum((guess == c) & (truth == c)) / (sum(guess == c) + sum(truth == c)) for c in {*truth, *guess}]
    expected = {
        "accuracy": np.mean(guess == truth),
        "f1_macro": np.mean(f1),
        "roc_auc": np.mean([np.mean(p[truth == c, c, None] > p[truth != c, c]) for c in range(present)]),
        "log_loss": -np.log(p[np.arange(20), truth]).mean(),
    }
    assert {name: score(name, truth, as_predictions(logits, False)) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "predictions", "message"),
    [
        ("r2", np.eye(2), "not a metric for classification"),
        ("accuracy", np.zeros(2), "not a metric for regression"),
        ("rocauc", np.eye(2), 'did you mean "roc_auc"'),
        ("roc_auc", np.eye(2), "at least two classes"),
    ],
)
def test_a_metric_that_does_not_apply_is_refused(name, predictions, message):
    with pytest.raises(GmulabError, match=message):
        score(name, np.zeros(2, int), predictions)


def test_accuracy_needs_neither_scikit_learn_nor_torch():
    code = (
        "import sys, numpy as np; from gmulab.training.metrics import score; "
        "score('balanced_accuracy', np.arange(2), np.eye(2)); sys.exit(bool({'sklearn', 'torch'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def mean_output(model, data, epoch):
    return {"mean": model(torch.from_numpy(data.splits["train"].x)).mean().item()}


def test_a_regression_is_searched_stored_and_scored_in_its_own_units(tmp_path):
    x, y = load_diabetes(return_X_y=True)
    y = 1000 * y + 1e6
    parts = {"train": slice(300), "validation": slice(300, 360), "test": slice(360, None)}
    Dataset({name: Split(x[rows].astype(np.float32), y[rows]) for name, rows in parts.items()}, 0).save(tmp_path)
    context = Context(tmp_path / "run", {"data": tmp_path, "run": tmp_path / "run"}, device="cpu")
    training = {"epochs": 8, "batch_size": 100, "search": [1e-8, 0.02], "class_weights": True}
    hooks = {"observe": {"function": f"{__name__}:mean_output", "options": {}}}
    train(context, model=specification("tabular_resnet", width=8), training=training, seed=0, hooks=hooks)
    assert context.notes["learning_rate"] == 0.02
    observed = np.genfromtxt(context.folder / "curve.csv", delimiter=",", names=True)["mean"]
    assert observed[-1] == pytest.approx(y.mean(), rel=0.03)

    rows = evaluate(
        context, splits={"": "test"}, metrics=["r2", "rmse", "mae"], selection="last_epoch", parameters=False
    )
    found, test = {row["metric"]: row["value"] for row in rows}, context.dataset().splits["test"]
    errors = load_model(context.folder)(torch.from_numpy(test.x)).detach().numpy()[:, 0] - test.y
    expected = [1 - np.mean(errors**2) / test.y.var(), np.sqrt(np.mean(errors**2)), np.abs(errors).mean()]
    assert [found[name] for name in ("r2", "rmse", "mae")] == pytest.approx(expected, rel=1e-4)
    assert found["r2"] > 0.3
