"""The paper's convolutional unit without dither, as one convolution and a box filter, so that no patch is copied.

A unit's basis sums to zero, so convolving with it gives the coordinates of the centred patch. We call the centred
patch's squared length its spread, which is Σx² - (Σx)² / d. That difference loses its precision in a bright, nearly
flat patch, so `spreads` checks for such patches.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from gmulab.nn.ops.basis import orthonormal, spanning_rows, whitener
from gmulab.nn.ops.vectors import MIN_VARIANCE
from gmulab.nn.runtime import differentiate, readable, without_autocast

# With fewer channels the patches are cheap to copy, and are often those of a picture, which has flat areas.
MIN_CHANNELS = 8
# Rounding error is magnified by Σx² / (spread x sigma²). Up to this factor, the error stays below a fifth of 1e-4.
MAX_CANCELLATION = 100.0


def worth_convolving(images: Tensor) -> bool:
    """Whether to try computing the layer as a convolution of `images`.

    It needs oneDNN. Without that, torch may use a transform that spreads rounding error between neighbouring patches.
    """
    direct = readable(images) and torch.backends.mkldnn.is_available() and bool(torch.backends.mkldnn.enabled)
    return direct and images.shape[1] >= MIN_CHANNELS and len(images) > 0


def _moments(images: Tensor) -> Tensor:
    """The sums (batch, 2, height, width) over the channels of the values, and of their squares."""
    return torch.stack([images.sum(1), (images * images).sum(1)], 1)


class _Moments(torch.autograd.Function):
    """`_moments`, whose gradient is one pass over the images."""

    @staticmethod
    def forward(ctx: Any, images: Tensor) -> Tensor:
        ctx.save_for_backward(images)
        return _moments(images)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return (ctx.saved_tensors[0] * (2 * grad[:, 1:])).add_(grad[:, :1])


def spreads(images: Tensor, box_filter: Callable[[Tensor], Tensor], d: int, sigma: float) -> Tensor | None:
    """Each patch's spread (batch, 1, rows, columns), or None if rounding could spoil any."""
    sums = box_filter(_Moments.apply(images).double().flatten(0, 1)[:, None])
    total, squares = sums.unflatten(0, (-1, 2)).unbind(1)
    spread = squares - total * total / d
    least = (squares.detach() / (MAX_CANCELLATION * min(sigma, 1) ** 2)).clamp_min(d * MIN_VARIANCE)
    # A patch of zeros, as after a ReLU, is exact. A NaN fails both comparisons.
    if not ((spread >= least) | (squares == 0)).all():
        return None
    return spread.to(images.dtype)


class Basis(torch.autograd.Function):
    """Orthonormal rows (units, k, d) for what the centred `rows` span. Only the forward pass needs float64."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, dtype: torch.dtype) -> Tensor:
        centred = spanning_rows(rows, 1, constant=True)
        whiten = whitener(centred @ centred.mT)[0]
        basis = (whiten @ centred).to(dtype)
        ctx.save_for_backward(rows, whiten.to(dtype), basis)
        return basis

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        rows, whiten, basis = ctx.saved_tensors
        if torch.is_grad_enabled():
            return *differentiate(
                lambda rows: orthonormal(spanning_rows(rows, 1, True)).to(grad.dtype), [rows], grad
            ), None
        with without_autocast(grad):
            # The gradient of a QR decomposition, and then that of centring.
            overlap = grad @ basis.mT
            grad = whiten.mT @ torch.baddbmm(grad, overlap.tril() + overlap.tril(-1).mT, basis, alpha=-1)
            return grad.sub_(grad.mean(2, keepdim=True)), None


def _exponent(coordinates: Tensor, spread: Tensor, factor: Tensor, units: int) -> Tensor:
    first, *others = coordinates.split(units, 1)
    residual = torch.addcmul(-spread, first, first)
    for part in others:
        residual.addcmul_(part, part)
    return residual.mul_(factor)


class _Response(torch.autograd.Function):
    """2 to the power of (Σ coordinates² - spread) x factor, in fewer passes than autograd would make."""

    @staticmethod
    def forward(ctx: Any, coordinates: Tensor, spread: Tensor, factor: Tensor, units: int) -> Tensor:
        exponent = _exponent(coordinates, spread, factor, units)
        # The output is not saved, so the next layer may change it in place.
        ctx.save_for_backward(coordinates, spread, factor, exponent)
        return exponent.exp2()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        coordinates, spread, factor, exponent = ctx.saved_tensors
        units = grad.shape[1]
        if torch.is_grad_enabled():
            exponent_of = partial(_exponent, units=units)
            return *differentiate(
                lambda *inputs: exponent_of(*inputs).exp2(), (coordinates, spread, factor), grad
            ), None
        slope = exponent.exp2().mul_(grad)
        of_spread = slope.sum(1, keepdim=True) * factor * -math.log(2)
        of_factor = (slope * exponent).sum(1, keepdim=True) * math.log(2) / factor
        slope.mul_(factor * math.log(4))
        of_coordinates = coordinates.unflatten(1, (-1, units)) * slope[:, None]
        return of_coordinates.flatten(1, 2), of_spread, of_factor, None


def respond_convolved(coordinates: Tensor, spread: Tensor, units: int, d: int, sigma: float) -> Tensor:
    """exp(-z) as (batch, units, rows, columns), from `coordinates` (batch, k x units, rows, columns)."""
    factor = (d - 1) / (d * sigma**2 * math.log(2)) / spread.clamp_min((d - 1) * MIN_VARIANCE)
    return _Response.apply(coordinates, spread, factor, units)
