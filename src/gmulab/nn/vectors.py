"""Centring and scaling of vectors that run along the first dimension."""

import torch
from torch import Tensor

# A vector with less variance than this counts as flat, and is divided by the root of this instead.
MIN_VARIANCE = 1e-20


def dithered(x: Tensor, noise: Tensor | None, dither: float) -> Tensor:
    """`x` plus `dither` times `noise`."""
    return x if noise is None else torch.add(x, noise, alpha=dither)


def centred(x: Tensor, noise: Tensor | None = None, dither: float = 0.0) -> Tensor:
    """The dithered vectors `x` (d, ...), each less its mean."""
    # Subtracting one element is exact for a bright, nearly flat vector, whose mean would round away its detail.
    x = x - x[:1].detach()
    if noise is not None:
        x.add_(noise, alpha=dither)
    return x.sub_(x.mean(0))


def standardised(x: Tensor, noise: Tensor | None, dither: float, deviation: float = 1.0) -> Tensor:
    """The dithered vectors `x` (d, ...), each centred and scaled to a sample standard deviation of `deviation`."""
    x = centred(x, noise, dither)
    factor = deviation * ((x * x).sum(0) / (x.shape[0] - 1)).clamp_min(MIN_VARIANCE).rsqrt()
    return x * factor if x.requires_grad else x.mul_(factor)
