import json

import numpy as np
import pytest
import torch

from gmulab.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.errors import GmulabError
from gmulab.models import specification
from gmulab.training.evaluate import evaluate
from gmulab.training.store import load_model
from gmulab.training.train import train


def blobs(names=("train", "validation", "test")):
    y = np.arange(60) % 2
    noise = np.random.default_rng(0).normal(size=(len(names), 60, 4))
    return Dataset({n: Split((x + 4 * y[:, None]).astype(np.float32), y) for n, x in zip(names, noise, strict=True)}, 2)


def run(folder, data, **training):
    context = Context(folder, generated={"data": lambda: data}, device="cpu")
    train(context, model=specification("tabular_resnet", width=8), training=training, seed=0, hooks={})
    return context


def test_the_search_needs_no_test_data_and_passes_over_rates_that_diverge(tmp_path):
    context = run(tmp_path, blobs(("train", "validation")), epochs=30, search=[1e-9, 1e38, 0.02])
    assert context.notes["learning_rate"] == 0.02
    assert json.loads((tmp_path / "search.json").read_text())["validation"]["1e+38"] is None


def test_the_search_refuses_data_with_no_validation_split(tmp_path):
    with pytest.raises(GmulabError, match="needs a validation split"):
        run(tmp_path, blobs(("train", "test")), epochs=1, search=[0.1])


def test_evaluation_scores_the_stored_weights_under_both_rules(tmp_path):
    data = blobs()
    run(tmp_path, data, epochs=15, learning_rate=3.0, batch_size=8)
    assert (tmp_path / "lowest_loss.safetensors").exists()
    context = Context(tmp_path, {"run": tmp_path}, {"data": lambda: data}, device="cpu")
    rows = evaluate(context, splits={"clean": "test"}, metrics=["accuracy"], selection="lowest_loss", parameters=False)
    scores, test = {row["metric"]: row["value"] for row in rows}, data.splits["test"]
    for rule in ("last_epoch", "lowest_loss"):
        predicted = load_model(tmp_path, rule)(torch.from_numpy(test.x)).argmax(1).numpy()
        assert scores[f"accuracy_{rule}"] == np.mean(predicted == test.y)
    assert scores["accuracy"] == scores["accuracy_lowest_loss"]


def test_a_run_from_a_later_format_is_refused(tmp_path):
    (tmp_path / "model.json").write_text('{"format_version": 99}')
    with pytest.raises(GmulabError, match=r"format version 99.*Upgrade"):
        load_model(tmp_path)
