"""Probing the hidden layers of Figure 6's networks."""

from collections.abc import Iterator
from typing import Any

from torch import nn

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset
from gmulab.frames import read_csv
from gmulab.seeds import derive_seed
from gmulab.separability.probe import fit_probe
from gmulab.storage import read_document
from gmulab.studies.subspaces.coordinates import cell
from gmulab.training.scoring import predict
from gmulab.training.store import construct

LAYERS = (1, 2)


def probe_layers(model: nn.Module, data: Dataset, epoch: int) -> dict[str, float]:
    """The trainer's `observe` hook: a probe's training accuracy on each hidden layer."""
    train = data.splits["train"]
    device = next(model.parameters()).device
    scores = {}
    for layer in LAYERS:
        features = predict(nn.Sequential(*list(model.children())[:layer]), train.x, device)
        scores[f"probe{layer}"] = fit_probe(features, train.y).accuracy(features, train.y)
    return scores


def probe_curves(context: Context, *, seed: int) -> Iterator[dict[str, Any]]:
    """The probe accuracies that `probe_layers` logged in each epoch of the input "run", and the training loss.

    The run logs nothing before training, so for epoch 0 we rebuild its initial weights from `seed` and probe those.
    """
    run = context.inputs["run"]
    untrained = construct(read_document(run / "model.json"), derive_seed(seed, "weights"))
    curve = [{"epoch": 0, **probe_layers(untrained, context.dataset(), 0)}]
    curve += read_csv(run / "curve.csv").to_dict("records")
    for row in curve:
        for layer in LAYERS:
            yield {
                **cell(layer=layer, epoch=int(row["epoch"])),
                "metric": "train_accuracy",
                "value": row[f"probe{layer}"],
            }
        if "loss" in row:
            yield {**cell(epoch=int(row["epoch"])), "metric": "loss", "value": row["loss"]}
