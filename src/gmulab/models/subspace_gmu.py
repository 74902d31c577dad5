"""A small GMU network for data near a union of subspaces."""

import math

from torch import nn

from gmulab.models.unit_norm import UnitNorm
from gmulab.nn.linear import GMU


def subspace_units(dimension: int, width: int, order: int) -> GMU:
    """GMUs whose error, for an input of length one, is the share of its squared length outside their subspace."""
    # `normalize` stays off. It would scale that share by a factor that varies with the input's mean, and that variation
    # would swamp the signal of randomly initialised units.
    return GMU(dimension, width, order, bias=False, sigma=dimension**-0.5)


def subspace_gmu(input_shape: tuple[int, ...], classes: int, *, width: int = 32, order: int = 4) -> nn.Module:
    """One layer, `model[1]`, of scale-free GMUs whose subspaces pass through the origin, and a linear readout."""
    scaled = nn.Sequential(nn.Flatten(), UnitNorm())
    units = subspace_units(math.prod(input_shape), width, order)
    # The units' variance starts near 1e-4. At the usual momentum its estimate would lag for a hundred steps.
    return nn.Sequential(scaled, units, nn.BatchNorm1d(width, momentum=0.5), nn.Linear(width, classes))
