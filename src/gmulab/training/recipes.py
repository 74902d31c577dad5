"""Augmentations of several steps.

Each function changes a batch of images (n, C, H, W), and draws its random numbers from the trainer's generator.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from gmulab.references import resolve

# A Gaussian this narrow, in pixels, leaves an image as it is.
_NO_BLUR = 0.05


def in_turn(images: Tensor, generator: torch.Generator, *, steps: Sequence[Mapping[str, Any]], share: float) -> Tensor:
    """Each image goes through all of `steps` with the probability `share`, and otherwise through none of them."""
    changed = images
    for step in steps:
        changed = resolve(step["function"])(changed, generator, **step["options"])
    return torch.where(_uniform(images, generator) < share, changed, images)


def flip(images: Tensor, generator: torch.Generator) -> Tensor:
    """Mirror each image from left to right, with a probability of one half."""
    return torch.where(_uniform(images, generator) < 0.5, images.flip(-1), images)


def blur(images: Tensor, generator: torch.Generator, *, deviation: float) -> Tensor:
    """A Gaussian blur, of a deviation up to `deviation` times the shorter side for each image."""
    height, width = images.shape[-2:]
    sigma = (deviation * min(height, width) * _uniform(images, generator)).clamp_min(_NO_BLUR)
    return _blurring(height, sigma) @ images @ _blurring(width, sigma).mT


def _blurring(size: int, sigma: Tensor) -> Tensor:
    """For each of `sigma` (n, 1, 1, 1), the matrix (size, size) that blurs a line of pixels."""
    place = torch.arange(size, device=sigma.device)
    distance = (place[:, None] - place).abs() / sigma
    # Weights beyond 4 deviations are set to zero. They could be denormal numbers, which processors multiply slowly.
    return (-0.5 * distance.square()).masked_fill(distance > 4, -torch.inf).softmax(-1)


def _uniform(images: Tensor, generator: torch.Generator) -> Tensor:
    return torch.rand(len(images), 1, 1, 1, generator=generator, device=images.device)
