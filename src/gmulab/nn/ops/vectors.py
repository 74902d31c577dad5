"""Centring and scaling of vectors that run along the first dimension."""

import math

import torch
from torch import Tensor

from gmulab.nn.runtime import eager

# A vector with less variance than this counts as flat, and is divided by the root of this instead.
MIN_VARIANCE = 1e-20


def dithered(x: Tensor, noise: Tensor | None, dither: float) -> Tensor:
    """`x` plus `dither` times `noise`."""
    return x if noise is None else torch.add(x, noise, alpha=dither)


def centred(x: Tensor, noise: Tensor | None = None, dither: float = 0.0) -> Tensor:
    """The dithered vectors `x` (d, ...), each less its mean."""
    return _less_mean(x - x[:1].detach(), noise, dither)


def _less_mean(x: Tensor, noise: Tensor | None, dither: float) -> Tensor:
    """Add the dither to `x` and subtract each vector's mean. `x` may be overwritten.

    The callers first subtract each vector's first element from it. That step is exact for a bright, nearly flat vector,
    whereas subtracting its large mean directly would round away its detail and its dither.
    """
    if noise is not None:
        # Under vmap the noise may have a dimension that `x` lacks.
        x = x.add_(noise, alpha=dither) if eager() else dithered(x, noise, dither)
    return x.sub_(x.mean(0))


def standardised(x: Tensor, noise: Tensor | None, dither: float, deviation: float = 1.0) -> tuple[Tensor, Tensor]:
    """The dithered vectors `x` (d, ...), centred and scaled to a sample deviation of `deviation`. `x` is overwritten.

    The second result is their squared lengths (...). These have no gradient, and are all equal except for flat vectors.
    """
    x = _less_mean(x.sub_(x[0].detach().clone()), noise, dither)
    freedom = x.shape[0] - 1
    spread = (x * x).sum(0)
    factor = spread.clamp_min(freedom * MIN_VARIANCE).rsqrt() * (deviation * math.sqrt(freedom))
    return x * factor if x.requires_grad else x.mul_(factor), (spread * factor * factor).detach()
