"""The outputs of any kind of unit.

The residual is computed as a difference of large sums, which magnifies their rounding error. So a float32 result is
kept only if a check shows that it is accurate enough. Otherwise we use float64, if the device has it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from gmulab.nn.ops.activations import ACTIVATIONS
from gmulab.nn.ops.basis import centred_rows, spanning_rows
from gmulab.nn.ops.residual import Errors, Operands, fit, prepare, whitened
from gmulab.nn.ops.vectors import centred, dithered
from gmulab.nn.runtime import Memo, eager, readable, true_float32, widest

# float32 has a relative rounding error of 6e-8. Amplified this much, it is still a fifth of the 1e-4 that the layers
# promise.
MAX_AMPLIFICATION = 300.0
# Shorter vectors often lie close to some unit's bias or subspace, where float32 fails the check. Trying it first is
# then wasted work, unless the output is insensitive there, as exp(-z) without normalisation is.
MIN_FLOAT32_FEATURES = 12


class Group(NamedTuple):
    """Units of one shape: `weight` (units, order, d), its highest power, and whether they normalise."""

    weight: Tensor
    degree: int
    normalize: bool


class Form(NamedTuple):
    """What all the units of a layer have in common."""

    constant: bool = False
    activation: str = "exp"
    sigma: float = 1.0


def _is_accurate(x: Tensor, operands: Operands, z: Tensor, divisor: Tensor, y: Tensor, activation: str) -> bool:
    """Whether every output amplifies the rounding error of its sums by at most `MAX_AMPLIFICATION`."""
    input_size = (x * x).sum(0)
    bias_size = operands.bias_spread + x.shape[0] * operands.bias_level**2
    if activation == "exp" and not operands.normalizes:
        # (1 + z) exp(-z) is at most 1. That bound is usually enough to pass the check without looking at each output.
        largest = (input_size.amax() + bias_size).mul_(operands.conditioning).div_(divisor).amax()
        if largest <= MAX_AMPLIFICATION:
            return True
    size = (input_size + bias_size).mul_(operands.conditioning).div_(divisor)
    steepness = ACTIVATIONS[activation].steepness(z, y)
    # A z that is all rounding error could fall where the activation is flat, and so look accurate. The lower limit on
    # the slope prevents that.
    amplification = torch.addcmul(steepness, steepness, z).clamp_min_(1e-3).mul_(size).amax()
    # A NaN fails this comparison too.
    return bool(amplification <= MAX_AMPLIFICATION)


def rows_and_bias(groups: Sequence[Group], bias: Tensor | None, form: Form, dtype: torch.dtype) -> tuple:
    """The bias and then each group's rows, as `prepare` takes them."""
    shift = None if bias is None else centred_rows(bias.to(dtype)) if form.constant else bias.to(dtype)
    return shift, *(spanning_rows(group.weight.to(dtype), group.degree, form.constant) for group in groups)


def respond(
    x: Tensor, noise: Tensor | None, dither: float, groups: Sequence[Group], bias: Tensor | None, form: Form, memo: Memo
) -> Tensor:
    """The outputs (units, n) for the n vectors `x` (d, ...), in the type of `x`."""
    activation = ACTIVATIONS[form.activation]
    settings = tuple(group.normalize for group in groups), form.sigma

    def attempt(dtype: torch.dtype) -> tuple[Tensor, Operands, Tensor, Tensor]:
        flat = centred(x.to(dtype), noise, dither).flatten(1)
        vectors = flat if form.constant else dithered(x.to(dtype), noise, dither).flatten(1)
        if eager() and torch.is_grad_enabled():
            memo.clear()
            # If there are more vectors than features, it is cheap to make the rows orthonormal first, even in float64.
            folds = vectors.shape[0] < vectors.shape[1]
            inputs = rows_and_bias(groups, bias, form, widest(x) if folds else dtype)
            with torch.no_grad():
                operands = prepare(*settings, *inputs)
                operands = whitened(operands, dtype) if folds else operands
            z, divisor = Errors.apply(operands, settings, vectors, flat, *inputs)
            return vectors, operands, z, divisor
        learned = [group.weight for group in groups] + ([] if bias is None else [bias])
        key = settings, form.constant, tuple(group.degree for group in groups)
        operands = memo.get(
            lambda: whitened(prepare(*settings, *rows_and_bias(groups, bias, form, widest(x))), dtype),
            learned,
            key,
            dtype,
        )
        z, divisor, _ = fit(vectors, flat, operands)
        return vectors, operands, z, divisor

    is_flat_nearby = form.activation == "exp" and not any(group.normalize for group in groups)
    is_promising = is_flat_nearby or x.shape[0] >= MIN_FLOAT32_FEATURES
    if is_promising and readable(x) and x.dtype == torch.float32 and x.numel() and true_float32():
        vectors, operands, z, divisor = attempt(x.dtype)
        y = activation.value(z)
        with torch.no_grad():
            if _is_accurate(vectors, operands, z, divisor, y, form.activation):
                return y
    return activation.value(attempt(widest(x))[2]).to(x.dtype)
