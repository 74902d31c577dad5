"""The networks of the GMU paper's synthetic experiments. `unit` stands for any options of `gmulab.nn.GMU`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from gmulab.errors import GmulabError
from gmulab.models.subspace import Square
from gmulab.models.tabular import ResidualBlock
from gmulab.nn.linear import GMU

# A GMU's outputs vary by 1e-3 or less, and the running variance starts at 1. At torch's momentum of 0.1, that start
# would still dominate it at the end of a 50-step run.
MOMENTUM = 0.3


def gmu_layer(input_shape: tuple[int, ...], classes: int, *, order: int, **unit: Any) -> nn.Module:
    """One unit per class, whose output is that class's logit."""
    return GMU(_features(input_shape), classes, order, **unit)


def gmu_mlp(
    input_shape: tuple[int, ...], classes: int, *, order: int, width: int, standardize: bool = False, **unit: Any
) -> nn.Module:
    """`width` units, batch norm and a linear head."""
    d = _features(input_shape)
    hidden = [GMU(d, width, order, **unit), nn.BatchNorm1d(width)]
    return _network(d, standardize, [*hidden, nn.Linear(width, classes)])


def single_gmu(input_shape: tuple[int, ...], classes: int, *, order: int, **unit: Any) -> nn.Module:
    """One unit and a threshold on its output. It starts out calling a close match class 0."""
    head = nn.Linear(1, classes)
    # With a random sign, half of all runs would push the unit away from the class that it is able to match.
    head.load_state_dict({"weight": torch.linspace(1, -1, classes)[:, None], "bias": torch.zeros(classes)})
    d = _features(input_shape)
    return _network(d, False, [GMU(d, 1, order, **unit), nn.BatchNorm1d(1, eps=1e-8), head])


def linear(input_shape: tuple[int, ...], classes: int) -> nn.Module:
    """One perceptron per class."""
    return nn.Linear(_features(input_shape), classes)


def mlp(input_shape: tuple[int, ...], classes: int, *, width: int, standardize: bool = False) -> nn.Module:
    """`gmu_mlp`, with ReLU perceptrons in place of the units."""
    d = _features(input_shape)
    return _network(d, standardize, [*_perceptrons(d, width), nn.Linear(width, classes)])


def quadratic_mlp(input_shape: tuple[int, ...], classes: int, *, width: int, standardize: bool = False) -> nn.Module:
    """`gmu_mlp`, with squared perceptrons in place of the units. A distance from a subspace is quadratic too."""
    d = _features(input_shape)
    return _network(d, standardize, [nn.Linear(d, width), Square(), nn.BatchNorm1d(width), nn.Linear(width, classes)])


def resnet(
    input_shape: tuple[int, ...], classes: int, *, width: int, groups: Sequence[int], standardize: bool = False
) -> nn.Module:
    """`mlp`, with residual blocks before its head. `groups` has each group's number of blocks, all of one width."""
    d = _features(input_shape)
    blocks = [ResidualBlock(width) for _ in range(sum(groups))]
    return _network(d, standardize, [*_perceptrons(d, width), *blocks, nn.Linear(width, classes)])


def _perceptrons(d: int, width: int) -> list[nn.Module]:
    return [nn.Linear(d, width), nn.BatchNorm1d(width), nn.ReLU()]


def _network(d: int, standardize: bool, layers: list[nn.Module]) -> nn.Module:
    """`layers` in turn, after giving each input zero mean and unit variance if `standardize` is set."""
    network = nn.Sequential(*([nn.LayerNorm(d, elementwise_affine=False)] if standardize else []), *layers)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm1d):
            module.momentum = MOMENTUM
    return network


def _features(input_shape: tuple[int, ...]) -> int:
    if len(input_shape) != 1:
        raise GmulabError(f"this network takes vectors, not inputs of shape {input_shape}. Flatten them first.")
    return input_shape[0]
