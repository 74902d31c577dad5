"""The test accuracy of the bridge's five kinds of layer, at each size."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset
from gmulab.frames import read_csv
from gmulab.models.subspace_gmu import subspace_units
from gmulab.nn.init import class_svd_
from gmulab.nn.linear import GMU
from gmulab.seeds import derive_seed
from gmulab.storage import read_document
from gmulab.studies.subspaces.coordinates import cell
from gmulab.studies.subspaces.probing import random_layers, tuned_accuracy
from gmulab.training.metrics import accuracy
from gmulab.training.scoring import predict
from gmulab.training.store import load_model

Rows = Iterator[dict[str, Any]]
Coordinates = Mapping[str, Any]
_CPU = torch.device("cpu")


def random_layer(
    context: Context,
    *,
    activation: str,
    widths: Sequence[int],
    ridges: Sequence[float],
    seed: int,
    coordinates: Coordinates,
) -> Rows:
    data = context.dataset()
    for width, features in random_layers(data, activation, widths, seed):
        yield _row(data, coordinates, width, 1, tuned_accuracy(data, features, ridges))


def frozen_gmus(
    context: Context, *, order: int, widths: Sequence[int], ridges: Sequence[float], seed: int, coordinates: Coordinates
) -> Rows:
    """The accuracy of a linear probe on untrained `subspace_gmu` units, whose subspaces are uniformly random."""
    data = context.dataset()
    layer = subspace_units(data.splits["train"].x.shape[1], widths[-1], order)
    rows = np.random.default_rng(derive_seed("frozen units", seed)).standard_normal(layer.weight.shape)
    with torch.no_grad():
        layer.weight.copy_(torch.tensor(rows))
    outputs = {name: predict(layer, split.x, _CPU) for name, split in data.splits.items()}
    for width in widths:
        features = {name: values[:, :width] for name, values in outputs.items()}
        yield _row(data, coordinates, width, order, tuned_accuracy(data, features, ridges))


def class_subspaces(context: Context, *, orders: Sequence[int], coordinates: Coordinates) -> Rows:
    """The accuracy of one unit per class, fitted by SVD. With no readout layer, the least error picks the class."""
    data = context.dataset()
    train = data.splits["train"]
    test = data.splits["test"]
    full = GMU(train.x.shape[1], data.classes, orders[-1], bias=False)
    owners = class_svd_(full, torch.tensor(train.x), torch.tensor(train.y)).numpy()
    for order in orders:
        layer = GMU(full.in_features, data.classes, order, bias=False, activation="identity")
        layer.load_state_dict({"weight": full.weight[:, :order]}, strict=False)
        score = accuracy(test.y, owners[predict(layer, test.x, _CPU).argmin(1)])
        yield _row(data, coordinates, data.classes, order, score, readout=False)


def trained_gmus(context: Context, *, coordinates: Coordinates) -> Rows:
    """The final test accuracy of the input "run", and its accuracy at each epoch if `watch_test_accuracy` logged it."""
    data = context.dataset()
    run = context.inputs["run"]
    size = read_document(run / "model.json")["options"]
    test = data.splits["test"]
    score = accuracy(test.y, predict(load_model(run), test.x, _CPU).argmax(1))
    yield _row(data, coordinates, size["width"], size["order"], score)
    for epoch, value in enumerate(read_csv(run / "curve.csv").get("test_accuracy", []), 1):
        yield {**cell(**coordinates, width=size["width"], epoch=epoch), "metric": "epoch_accuracy", "value": value}


def _row(
    data: Dataset, coordinates: Coordinates, width: int, order: int, score: float, readout: bool = True
) -> dict[str, Any]:
    # Batch norm folds into the readout, so it adds nothing to what a trained network must store.
    parameters = width * order * data.splits["train"].x.shape[1] + readout * (width + 1) * data.classes
    return {
        **cell(**coordinates, width=width, order=order),
        "parameters": parameters,
        "metric": "accuracy",
        "value": score,
    }
