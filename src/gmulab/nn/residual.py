"""Any kind of unit, without the (units, n, d) residual.

With Q an orthonormal basis of a unit's rows, the squared residual is ‖x - b‖² - ‖Q(x - b)‖², and both terms expand
into matrix products with x. The price is cancellation, so float32 is used only where it provably suffices.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .activations import ACTIVATIONS
from .basis import spanning_rows, whitener
from .runtime import Memo, readable, widest
from .vectors import MIN_VARIANCE, centred, dithered

# float32 may amplify its rounding (6e-8, a few times over) this much and still be well within 1e-4.
MAX_AMPLIFICATION = 100.0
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


class Span(NamedTuple):
    """A group's `rows` (units x k, d), their `whitener` (units, k, k) and -rows @ bias as `offset` (units x k, 1)."""

    rows: Tensor
    whitener: Tensor
    offset: Tensor


class Operands(NamedTuple):
    """All that can be worked out before the input is known. Apart from `spans`, each has one row per unit."""

    spans: list[Span]
    bias: Tensor | None
    normalized: Tensor
    conditioning: Tensor


def prepare(groups: Sequence[Group], bias: Tensor | None, constant: bool, dtype: torch.dtype) -> Operands:
    """The operands in `dtype`."""
    if bias is not None:
        bias = centred(bias.to(dtype).T).T if constant else bias.to(dtype)
    spans, normalized, conditioning, start = [], [], [], 0
    for group in groups:
        rows = spanning_rows(group.weight.to(dtype), group.degree, constant)
        units, k, _ = rows.shape
        inverse, amplification = whitener(rows @ rows.mT)
        offset = rows.new_zeros(units, k, 1) if bias is None else -(rows @ bias[start : start + units, :, None])
        spans.append(Span(rows.flatten(0, 1), inverse, offset.flatten(0, 1)))
        normalized.append(rows.new_full((units,), group.normalize, dtype=torch.bool))
        conditioning.append(amplification.to(dtype))
        start += units
    return Operands(spans, bias, torch.cat(normalized)[:, None], torch.cat(conditioning)[:, None])


def errors(x: Tensor, noise: Tensor | None, dither: float, operands: Operands, form: Form) -> tuple[Tensor, Tensor]:
    """z (units, n) for the vectors `x` (d, ...), and the size on z's scale of the terms that cancelled in it."""
    d, bias = x.shape[0], operands.bias
    flat = centred(x, noise, dither).flatten(1)
    x = flat if form.constant else dithered(x, noise, dither).flatten(1)
    spread = (flat * flat).sum(0, keepdim=True)
    level = x.mean(0, keepdim=True)
    size = (spread + d * level * level).detach()
    if bias is not None:
        mean = bias.mean(1, keepdim=True)
        bias = bias - mean
        own = (bias * bias).sum(1, keepdim=True)
        size = size + (own + d * mean * mean).detach()
        spread = torch.addmm(spread + own, bias, flat, alpha=-2)
        level = level - mean
    captured = []
    for span in operands.spans:
        units, k, _ = span.whitener.shape
        coordinates = span.whitener @ torch.addmm(span.offset, span.rows, x).view(units, k, x.shape[1])
        captured.append((coordinates * coordinates).sum(1))
    residual = (torch.addcmul(spread, level, level, value=d) - torch.cat(captured)).clamp_min(0)
    variance = torch.where(operands.normalized, (spread / max(d - 1, 1)).clamp_min(MIN_VARIANCE), 1.0)
    divisor = variance * (d * form.sigma**2)
    return residual / divisor, size / divisor.detach()


def respond(
    x: Tensor, noise: Tensor | None, dither: float, groups: Sequence[Group], bias: Tensor | None, form: Form, memo: Memo
) -> Tensor:
    """The outputs (units, n) for the n vectors `x` (d, ...), in the type of `x`."""
    activation = ACTIVATIONS[form.activation]
    parameters = [group.weight for group in groups] + ([] if bias is None else [bias])
    settings = form.constant, *(group[1:] for group in groups)

    def attempt(dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
        operands = memo.get(lambda: prepare(groups, bias, form.constant, dtype), parameters, (dtype, settings))
        return *errors(x.to(dtype), noise, dither, operands, form), operands.conditioning

    if readable(x) and x.dtype == torch.float32 and x.shape[0] >= MIN_FLOAT32_FEATURES and x.numel():
        z, size, conditioning = attempt(x.dtype)
        y = activation.value(z)
        with torch.no_grad():
            # The floor keeps a z that is mere rounding from vouching for itself. A NaN fails the comparison.
            steepness = (activation.steepness(z, y) * (1 + z)).clamp_min(1e-3)
            if (steepness * size * conditioning).max() <= MAX_AMPLIFICATION:
                return y
    return activation.value(attempt(widest(x))[0]).to(x.dtype)
