"""The baselines of the GMU paper's synthetic experiments."""

from collections.abc import Sequence

from torch import nn

from gmulab.errors import GmulabError
from gmulab.models.subspace import Square
from gmulab.models.tabular import ResidualBlock

# A GMU's outputs vary by 1e-3 or less, and the running variance starts at 1. At torch's momentum of 0.1, that initial
# value would still dominate the running variance at the end of a 50-step run.
MOMENTUM = 0.3


def linear(input_shape: tuple[int, ...], classes: int) -> nn.Module:
    """One perceptron per class."""
    return nn.Linear(features(input_shape), classes)


def mlp(input_shape: tuple[int, ...], classes: int, *, width: int, standardize: bool = False) -> nn.Module:
    """`gmu_mlp`, with ReLU perceptrons in place of the units."""
    d = features(input_shape)
    return sequential(d, standardize, [*_perceptrons(d, width), nn.Linear(width, classes)])


def quadratic_mlp(input_shape: tuple[int, ...], classes: int, *, width: int, standardize: bool = False) -> nn.Module:
    """`gmu_mlp`, with squared perceptrons in place of the units. A distance from a subspace is quadratic too."""
    d = features(input_shape)
    return sequential(d, standardize, [nn.Linear(d, width), Square(), nn.BatchNorm1d(width), nn.Linear(width, classes)])


def resnet(
    input_shape: tuple[int, ...], classes: int, *, width: int, groups: Sequence[int], standardize: bool = False
) -> nn.Module:
    """`mlp`, with residual blocks before its head. `groups` has each group's number of blocks, all of one width."""
    d = features(input_shape)
    blocks = [ResidualBlock(width) for _ in range(sum(groups))]
    return sequential(d, standardize, [*_perceptrons(d, width), *blocks, nn.Linear(width, classes)])


def _perceptrons(d: int, width: int) -> list[nn.Module]:
    return [nn.Linear(d, width), nn.BatchNorm1d(width), nn.ReLU()]


def sequential(d: int, standardize: bool, layers: list[nn.Module]) -> nn.Module:
    """`layers` in turn, after giving each input zero mean and unit variance if `standardize` is set."""
    network = nn.Sequential(*([nn.LayerNorm(d, elementwise_affine=False)] if standardize else []), *layers)
    for module in network.modules():
        if isinstance(module, nn.BatchNorm1d):
            module.momentum = MOMENTUM
    return network


def features(input_shape: tuple[int, ...]) -> int:
    if len(input_shape) != 1:
        raise GmulabError(f"this network takes vectors, not inputs of shape {input_shape}. Flatten them first.")
    return input_shape[0]
