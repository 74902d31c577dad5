"""What the dense and the convolutional layer share: settings, parameters and their initial values."""

import math
import operator

import torch
from torch import Tensor, nn

from gmulab.nn.dither import Dithered
from gmulab.nn.ops.activations import ACTIVATIONS
from gmulab.nn.ops.general import Form, Group, respond
from gmulab.nn.runtime import Memo


def count(name: str, value: int, least: int) -> int:
    """`value`, once it is known to be a whole number of at least `least`."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return operator.index(value)


def check_normalizable(features: int) -> None:
    """Refuse vectors that are too short to have a sample standard deviation."""
    if features < 2:
        raise ValueError("one value has no standard deviation; give each unit at least 2 inputs, or do not normalize")


def initialise(weight: Tensor, inputs: int) -> None:
    """Draw `weight` (units, order, d) uniformly within ±1/√(inputs x units)."""
    bound = 1 / math.sqrt(inputs * weight.shape[0])
    nn.init.uniform_(weight, -bound, bound)


class Units(Dithered):
    """`units` generative matching units on vectors of `features` values, which come from `inputs` channels."""

    def __init__(
        self,
        inputs: int,
        features: int,
        units: int,
        order: int,
        *,
        bias: bool,
        normalize: bool,
        constant: bool,
        degree: int,
        activation: str,
        sigma: float,
        dither: float,
        dither_in_eval: bool,
        device: torch.device | str | None,
        dtype: torch.dtype | None,
    ) -> None:
        super().__init__()
        if activation not in ACTIVATIONS:
            raise ValueError(f"unknown activation {activation!r}; choose from {', '.join(ACTIVATIONS)}")
        if not 0 < sigma < math.inf:
            raise ValueError(f"sigma must be a positive number, not {sigma}")
        if normalize:
            check_normalizable(features)
        self.order = count("order", order, 0)
        self.degree = count("degree", degree, 1)
        self.normalize = normalize
        self.constant = constant
        self.activation = activation
        self.sigma = sigma
        self.weight = nn.Parameter(torch.empty(units, self.order, features, device=device, dtype=dtype))
        self.bias = nn.Parameter(torch.empty(units, features, device=device, dtype=dtype)) if bias else None
        self._inputs = inputs
        self._operands = Memo()
        self._set_dither(dither, dither_in_eval, device)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the weights, the biases and the seed of the evaluation dither afresh."""
        initialise(self.weight, self._inputs)
        if self.bias is not None:
            nn.init.uniform_(self.bias, 0, 0.5)
        self._reset_dither()

    def _group(self) -> Group:
        return Group(self.weight, self.degree, self.normalize)

    def _form(self) -> Form:
        return Form(self.constant, self.activation, self.sigma)

    def _respond(self, x: Tensor) -> Tensor:
        """The outputs (units, batch x positions) for the vectors `x` (d, batch, positions)."""
        return respond(x, self.noise(x), self.dither, [self._group()], self.bias, self._form(), self._operands)

    def extra_repr(self) -> str:
        return (
            f"order={self.order}, bias={self.bias is not None}, normalize={self.normalize}, constant={self.constant}, "
            f"degree={self.degree}, activation={self.activation!r}, sigma={self.sigma}, {self._dither_repr()}"
        )
