"""Centring and scaling of vectors that run along the first dimension."""

import math

import torch
from torch import Tensor

# A vector with less variance than this counts as flat, and is divided by the root of this instead.
MIN_VARIANCE = 1e-20


def dithered(x: Tensor, noise: Tensor | None, dither: float) -> Tensor:
    """`x` plus `dither` times `noise`."""
    return x if noise is None else torch.add(x, noise, alpha=dither)


def centred(x: Tensor, noise: Tensor | None = None, dither: float = 0.0) -> Tensor:
    """The dithered vectors `x` (d, ...), each less its mean."""
    return _less_mean(x - x[:1].detach(), noise, dither)


def _less_mean(x: Tensor, noise: Tensor | None, dither: float) -> Tensor:
    """The callers first subtract one element from each vector.

    That is exact for a bright, nearly flat vector, whose mean would round away its detail and its dither.
    """
    if noise is not None:
        x.add_(noise, alpha=dither)
    return x.sub_(x.mean(0))


def standardised(x: Tensor, noise: Tensor | None, dither: float, deviation: float = 1.0) -> Tensor:
    """The dithered vectors `x` (d, ...), each centred and scaled to a sample standard deviation of `deviation`.

    `x` is overwritten.
    """
    x = _less_mean(x.sub_(x[0].detach().clone()), noise, dither)
    freedom = x.shape[0] - 1
    factor = (x * x).sum(0).clamp_min(freedom * MIN_VARIANCE).rsqrt() * (deviation * math.sqrt(freedom))
    return x * factor if x.requires_grad else x.mul_(factor)
