"""The functions that turn a unit's error z ≥ 0 into its output."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

# Where a logarithm or a square root would have no finite slope, its argument stops here.
FLOOR = 1e-12


class Activation(NamedTuple):
    """A function of z, and the size of its slope given z and the function's value."""

    value: Callable[[Tensor], Tensor]
    steepness: Callable[[Tensor, Tensor], Tensor]


ACTIVATIONS = {
    "exp": Activation(lambda z: torch.exp(-z), lambda z, y: y),
    "neglog": Activation(lambda z: -z.clamp_min(FLOOR).log(), lambda z, y: z.reciprocal()),
    "sqrt": Activation(lambda z: (1 - z).clamp_min(FLOOR).sqrt(), lambda z, y: (1 - z).abs().rsqrt() / 2),
    "identity": Activation(lambda z: z, lambda z, y: torch.ones_like(z)),
}
