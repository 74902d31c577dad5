"""The error z of any kind of unit, and its gradients, without the (units, n, d) residual.

With W a unit's rows and T W orthonormal, the squared residual is ‖x - b‖² - ‖T W (x - b)‖², and both terms expand into
matrix products with x. We split ‖x - b‖² into spread + d level². The `level` is the mean of x - b. The `spread` is the
sum of its squared deviations from that mean, and also gives the standard deviation η.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from gmulab.nn.ops.basis import whitener
from gmulab.nn.ops.vectors import MIN_VARIANCE
from gmulab.nn.runtime import differentiate, eager, without_autocast
from gmulab.products import add_product_, product

# An x - b whose spread is less than this share of b's own is lost in the rounding of float64, and counts as flat.
MIN_RELATIVE_SPREAD = 1e-12


class Span(NamedTuple):
    """m consecutive `units`: their `rows` (m, k, d), `whitener` (m, k, k), and -rows @ bias as `offset` (m x k, 1)."""

    units: slice
    rows: Tensor
    # None if the rows are orthonormal already.
    whitener: Tensor | None
    offset: Tensor
    # If a whitener has been multiplied into `rows`, it is kept here for the backward pass.
    folded: Tensor | None = None


class Operands(NamedTuple):
    """All that can be worked out before the input is known. The tensors have one row per unit."""

    spans: list[Span]
    centred_bias: Tensor | None
    bias_level: Tensor
    bias_spread: Tensor
    conditioning: Tensor
    # z = residual / max(per_spread x spread, least), which covers units that normalise and units that do not.
    per_spread: Tensor
    least: Tensor
    # If no unit normalises, the divisor is just `least`.
    normalizes: bool


class Fit(NamedTuple):
    """z, what the residual was divided by, and each span's coordinates (m, k, n) of x - b in its orthonormal basis."""

    z: Tensor
    divisor: Tensor
    coordinates: list[Tensor]


def prepare(normalize: Sequence[bool], sigma: float, bias: Tensor | None, *groups: Tensor) -> Operands:
    """The operands for `groups` of rows (m, k, d), each of which may `normalize`, and one `bias` (units, d)."""
    d = groups[0].shape[2]
    centred_bias = None
    level = spread = groups[0].new_zeros(sum(rows.shape[0] for rows in groups), 1)
    if bias is not None:
        level = bias.mean(1, keepdim=True)
        centred_bias = bias - level
        spread = (centred_bias * centred_bias).sum(1, keepdim=True)
    spans = []
    conditioning = []
    normalized = []
    start = 0
    for rows, normalizes in zip(groups, normalize, strict=True):
        m, k, _ = rows.shape
        units = slice(start, start + m)
        start += m
        inverse, amplification = whitener(rows @ rows.mT) if k else (rows.new_empty(m, 0, 0), rows.new_ones(m))
        offset = rows.new_zeros(m * k, 1) if bias is None else -(bias[units, None] @ rows.mT).view(m * k, 1)
        spans.append(Span(units, rows, inverse, offset))
        conditioning.append(amplification.to(rows.dtype))
        normalized.append(rows.new_full((m, 1), normalizes))
    scale = d * sigma**2
    mask = torch.cat(normalized)
    per_spread = mask * (scale / max(d - 1, 1))
    least = per_spread * (MIN_RELATIVE_SPREAD * spread.detach()) + scale * (1 - mask).clamp_min(MIN_VARIANCE)
    worst = torch.cat(conditioning)[:, None]
    return Operands(spans, centred_bias, level, spread, worst, per_spread, least, any(normalize))


def whitened(operands: Operands, dtype: torch.dtype | None = None) -> Operands:
    """`operands` in `dtype`, with each span's rows multiplied by its whitener, which makes them orthonormal.

    This saves time if the rows are then applied to more than d vectors.
    """
    wide = operands.least.dtype
    dtype = dtype or wide
    spans = []
    for units, rows, inverse, offset, _ in operands.spans:
        if inverse is not None:
            rows = inverse @ rows
            offset = (inverse @ offset.view(*rows.shape[:2], 1)).flatten(0, 1)
        spans.append(Span(units, rows.to(dtype), None, offset.to(dtype), inverse))
    if dtype == wide:
        return operands._replace(spans=spans)
    # The whitening was done in the wider type, so it amplified only that type's much smaller rounding error.
    conditioning = 1 + operands.conditioning * (torch.finfo(wide).eps / torch.finfo(dtype).eps)
    operands = operands._replace(spans=spans, conditioning=conditioning)
    return Operands._make(each.to(dtype) if isinstance(each, Tensor) else each for each in operands)


def fit(x: Tensor, flat: Tensor, operands: Operands) -> Fit:
    """Least squares for every unit and every column of `x` (d, n), of which `flat` is the centred copy."""
    d, n = x.shape
    # Fresh tensors of this size cost more to allocate than to fill.
    in_place = eager() and not torch.is_grad_enabled()
    addmm, addcmul = (add_product_, Tensor.addcmul_) if in_place else (Tensor.addmm, Tensor.addcmul)
    spread = (flat * flat).sum(0) + operands.bias_spread
    if operands.centred_bias is not None:
        spread = addmm(spread, operands.centred_bias, flat, alpha=-2)
    level = x.mean(0) - operands.bias_level
    total = torch.addcmul(spread, level, level, value=d, out=level if in_place else None)
    residuals = []
    coordinates = []
    for span in operands.spans:
        rows = span.rows.flatten(0, 1)
        products = product(rows, x).add_(span.offset) if in_place else torch.addmm(span.offset, rows, x)
        products = products.view(*span.rows.shape[:2], n)
        coordinates.append(products if span.whitener is None else span.whitener @ products)
        residual = total[span.units]
        for coordinate in coordinates[-1].unbind(1):
            residual = addcmul(residual, coordinate, coordinate, value=-1)
        residuals.append(residual)
    if not in_place:
        divisor = (spread * operands.per_spread).clamp_min(operands.least)
        return Fit(torch.cat(residuals).relu_() / divisor, divisor, coordinates)
    divisor = spread.mul_(operands.per_spread).clamp_min_(operands.least) if operands.normalizes else operands.least
    return Fit(total.relu_().div_(divisor), divisor, coordinates)


class Errors(torch.autograd.Function):
    """`fit(x, flat, operands)[:2]`, with a backward pass that needs no derivative of the factorisation.

    The fitted coefficients minimise the residual, so to first order they may be held fixed.
    """

    @staticmethod
    def forward(ctx: Any, operands: Operands, settings: tuple, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        """`inputs` are x, flat, the bias and the groups, from which `prepare` made `operands` with `settings`."""
        z, divisor, coordinates = fit(inputs[0], inputs[1], operands)
        ctx.save_for_backward(z, divisor, *coordinates, *inputs)
        ctx.mark_non_differentiable(divisor)
        ctx.set_materialize_grads(False)
        ctx.operands = operands
        ctx.settings = settings
        return z, divisor

    @staticmethod
    def backward(ctx: Any, grad: Tensor | None, _: None) -> tuple[Tensor | None, ...]:
        z, divisor, *rest = ctx.saved_tensors
        coordinates = rest[: len(ctx.operands.spans)]
        inputs = rest[len(ctx.operands.spans) :]
        if grad is None:
            return (None,) * (2 + len(inputs))
        x, flat, bias = inputs[:3]

        def again(x: Tensor, flat: Tensor, *parameters: Tensor) -> Tensor:
            return fit(x, flat, whitened(prepare(*ctx.settings, *parameters), x.dtype)).z

        with without_autocast(x):
            if torch.is_grad_enabled():
                return None, None, *differentiate(again, inputs, grad)
            result = Fit(z, divisor, coordinates)
            bias = None if bias is None else bias.to(x.dtype)
            return None, None, *_gradients(grad, x, flat, bias, ctx.operands, result, any(ctx.needs_input_grad[2:4]))


def _gradients(
    grad: Tensor, x: Tensor, flat: Tensor, bias: Tensor | None, operands: Operands, result: Fit, of_input: bool
) -> list[Tensor | None]:
    """The gradients of x, flat (if `of_input`), the bias and each group's rows, given `grad` of z."""
    # Twice the gradients of the residual and of the spread. Each `sign` is 0 where a value was clamped, which zeroes
    # its gradient.
    of_residual = result.z.sign().mul_(grad).div_(result.divisor).mul_(2)
    of_spread = of_residual
    if operands.normalizes:
        through_divisor = (result.divisor - operands.least).sign_().mul_(result.z).mul_(operands.per_spread)
        of_spread = torch.addcmul(of_residual, of_residual, through_divisor, value=-1)
    of_level = (x.mean(0) - operands.bias_level).mul_(of_residual)
    x_grad = flat_grad = bias_grad = None
    if of_input:
        x_grad = of_level.sum(0).repeat(x.shape[0], 1)
        flat_grad = flat * of_spread.sum(0)
    if operands.centred_bias is not None:
        bias_grad = operands.centred_bias * of_spread.sum(1, keepdim=True)
        add_product_(bias_grad.sub_(of_level.sum(1, keepdim=True)), of_spread, flat.T, alpha=-1)
        if flat_grad is not None:
            add_product_(flat_grad, operands.centred_bias.T, of_spread, alpha=-1)
    row_grads = []
    for span, coordinates in zip(operands.spans, result.coordinates, strict=True):
        coefficients = coordinates if span.whitener is None else span.whitener.mT @ coordinates
        weighted = coefficients * of_residual[span.units, None]
        row_grad = product(weighted.flatten(0, 1), x.T).view(span.rows.shape)
        row_grad.baddbmm_(weighted @ coefficients.mT, span.rows, beta=-1)
        if bias is not None and bias_grad is not None and coordinates.shape[1]:
            totals = weighted.sum(2, keepdim=True)
            row_grad.addcmul_(totals, bias[span.units, None])
            for total, row in zip(totals.unbind(1), span.rows.unbind(1), strict=True):
                bias_grad[span.units].addcmul_(total, row)
        if x_grad is not None:
            add_product_(x_grad, span.rows.flatten(0, 1).T, weighted.flatten(0, 1), alpha=-1)
        row_grads.append(row_grad if span.folded is None else span.folded.mT @ row_grad.to(span.folded.dtype))
    return [x_grad, flat_grad, bias_grad, *row_grads]
