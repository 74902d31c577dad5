"""The paper's convolutional unit without dither, as one convolution and a box filter, so that no patch is copied.

A unit's basis sums to zero, so convolving with it gives the coordinates of the centred patch. That patch's squared
length, its spread, is Σx² - (Σx)² / d. The difference cancels in a bright, nearly flat patch, so it is checked.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .runtime import differentiate, readable
from .vectors import MIN_VARIANCE

# With fewer channels the patches are cheap to copy, and are often those of a picture, which has flat areas.
MIN_CHANNELS = 8
# The most by which Σx² / (spread x sigma²) may magnify rounding, which then stays five times below 1e-4.
MAX_CANCELLATION = 100.0


def worth_convolving(images: Tensor) -> bool:
    """Whether to try this form. Without oneDNN, torch may convolve by transforms that mix neighbours' rounding."""
    direct = readable(images) and torch.backends.mkldnn.is_available() and bool(torch.backends.mkldnn.enabled)
    return direct and images.shape[1] >= MIN_CHANNELS and len(images) > 0


def spreads(images: Tensor, windows_of: Callable[[Tensor], Tensor], sigma: float) -> Tensor | None:
    """Each patch's spread (batch, 1, rows, columns), or None if rounding could spoil any."""
    windows = windows_of(torch.stack([images.sum(1), (images * images).sum(1)], 1).double())
    total, squares = windows.sum((1, 2))
    d = images.shape[1] * windows.shape[1] * windows.shape[2]
    spread = squares - total * total / d
    least = (squares.detach() / (MAX_CANCELLATION * min(sigma, 1) ** 2)).clamp_min(d * MIN_VARIANCE)
    # A patch of zeros, as after a ReLU, is exact. A NaN fails both comparisons.
    if not ((spread >= least) | (squares == 0)).all():
        return None
    return spread[:, None].to(images.dtype)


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
