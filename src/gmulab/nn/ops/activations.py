"""The functions that turn a unit's error z ≥ 0 into its output."""

import math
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


def activate(z: Tensor, name: str, floor: float = FLOOR) -> Tensor:
    """The activation `name` of `z`, in a form that TorchScript and ONNX can hold."""
    if name == "exp":
        return (-z).exp()
    if name == "neglog":
        return -z.clamp_min(floor).log()
    if name == "sqrt":
        return (1 - z).clamp_min(floor).sqrt()
    if name != "identity":
        raise ValueError(f"unknown activation '{name}'; choose from exp, neglog, sqrt, identity")
    return z


ACTIVATIONS = {
    # exp2 is up to three times as fast as exp on a CPU.
    "exp": Activation(lambda z: (z * -math.log2(math.e)).exp2_(), lambda z, y: y),
    "neglog": Activation(lambda z: activate(z, "neglog"), lambda z, y: z.reciprocal()),
    "sqrt": Activation(lambda z: activate(z, "sqrt"), lambda z, y: (1 - z).abs().rsqrt() / 2),
    "identity": Activation(lambda z: z, lambda z, y: torch.ones_like(z)),
}
