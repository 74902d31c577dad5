"""The GMU networks of the paper's synthetic experiments. `unit` stands for any options of `gmulab.nn.GMU`."""

from typing import Any

import torch
from torch import nn

from gmulab.models.synthetic import features, sequential
from gmulab.nn.linear import GMU


def gmu_layer(input_shape: tuple[int, ...], classes: int, *, order: int, **unit: Any) -> nn.Module:
    """One unit per class, whose output is that class's logit."""
    return GMU(features(input_shape), classes, order, **unit)


def gmu_mlp(
    input_shape: tuple[int, ...], classes: int, *, order: int, width: int, standardize: bool = False, **unit: Any
) -> nn.Module:
    """`width` units, batch norm and a linear head."""
    d = features(input_shape)
    hidden = [GMU(d, width, order, **unit), nn.BatchNorm1d(width)]
    return sequential(d, standardize, [*hidden, nn.Linear(width, classes)])


def single_gmu(input_shape: tuple[int, ...], classes: int, *, order: int, **unit: Any) -> nn.Module:
    """One unit and a threshold on its output. At first, inputs that match the unit are assigned to class 0."""
    head = nn.Linear(1, classes)
    # With a random sign, half of all runs would push the unit away from the class that it is able to match.
    head.load_state_dict({"weight": torch.linspace(1, -1, classes)[:, None], "bias": torch.zeros(classes)})
    d = features(input_shape)
    return sequential(d, False, [GMU(d, 1, order, **unit), nn.BatchNorm1d(1, eps=1e-8), head])
