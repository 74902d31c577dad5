"""The outputs of any kind of unit. The expanded residual cancels, so float32 is kept only where it suffices."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from gmulab.nn.ops.activations import ACTIVATIONS
from gmulab.nn.ops.basis import spanning_rows
from gmulab.nn.ops.residual import Errors, Operands, fit, prepare, whitened
from gmulab.nn.ops.vectors import centred, dithered
from gmulab.nn.runtime import Memo, eager, readable, true_float32, widest

# float32 rounds to 6e-8. Amplified this much, that is still five times less than the 1e-4 that is promised.
MAX_AMPLIFICATION = 300.0
# Shorter vectors fall close to some unit so often that trying float32 first is wasted work.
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


def _amplification(x: Tensor, operands: Operands, z: Tensor, divisor: Tensor, steepness: Tensor) -> Tensor:
    """The largest factor by which any output magnifies the relative rounding of the sums that cancelled in it."""
    bias_size = operands.bias_spread + x.shape[0] * operands.bias_level**2
    size = ((x * x).sum(0) + bias_size).mul_(operands.conditioning).div_(divisor)
    # The floor keeps a z that is mere rounding from vouching for itself.
    return torch.addcmul(steepness, steepness, z).clamp_min_(1e-3).mul_(size).amax()


def rows_and_bias(groups: Sequence[Group], bias: Tensor | None, form: Form, dtype: torch.dtype) -> tuple:
    """The bias and then each group's rows, as `prepare` takes them."""
    shift = None if bias is None else centred(bias.to(dtype).T).T if form.constant else bias.to(dtype)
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
            inputs = rows_and_bias(groups, bias, form, dtype)
            with torch.no_grad():
                operands = prepare(*settings, *inputs)
            z, divisor = Errors.apply(operands, settings, vectors, flat, *inputs)
            return vectors, operands, z, divisor
        learned = [group.weight for group in groups] + ([] if bias is None else [bias])
        key = settings, form.constant, tuple(group.degree for group in groups)
        operands = memo.get(
            lambda: whitened(prepare(*settings, *rows_and_bias(groups, bias, form, dtype))), learned, key, dtype
        )
        z, divisor, _ = fit(vectors, flat, operands)
        return vectors, operands, z, divisor

    if readable(x) and x.dtype == torch.float32 and x.shape[0] >= MIN_FLOAT32_FEATURES and x.numel() and true_float32():
        vectors, operands, z, divisor = attempt(x.dtype)
        y = activation.value(z)
        with torch.no_grad():
            # A NaN fails this comparison too.
            if _amplification(vectors, operands, z, divisor, activation.steepness(z, y)) <= MAX_AMPLIFICATION:
                return y
    return activation.value(attempt(widest(x))[2]).to(x.dtype)
