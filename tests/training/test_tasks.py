import json

import numpy as np
import pytest
import torch

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.errors import GmulabError
from gmulab.models.catalogue import specification
from gmulab.training.evaluate import evaluate
from gmulab.training.learner import History
from gmulab.training.store import construct, load_model, save_model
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


def test_each_rule_loads_the_weights_of_its_own_epoch(tmp_path):
    description = {**specification("linear"), "input_shape": [4], "classes": 2}
    model, history = construct(description), History()
    for epoch, loss in enumerate([0.9, 0.2, 0.5], 1):
        for weight in model.parameters():
            weight.data.fill_(epoch)
        history.add({"epoch": epoch, "loss": loss}, model)
    save_model(tmp_path, description, model, history)
    for rule, epoch in ("lowest_loss", 2), ("last_epoch", 3):
        assert all((weight == epoch).all() for weight in load_model(tmp_path, rule).parameters())
