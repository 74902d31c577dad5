"""Checking that a batch of images plausibly has pixels that run from 0 to 1."""

import torch
from torch import Tensor
from torch._subclasses.fake_tensor import is_fake
from torch.nn import functional

from gmulab.nn.runtime import eager

# How far outside 0..1 the pixels may lie on average. That distance is about 0.5 for photographs under ImageNet's
# normalisation, and 0.1 for photographs whose mean has been subtracted.
MAX_EXCESS = 0.03
REMEDY = (
    "Give the layer, or replace_first_layer, the mean and std with which the images were normalised, as for "
    "torchvision's Normalize: mean=0.5, std=0.5 for pixels from -1 to 1, and std=1/255 for pixels from 0 to 255."
)


def _is_standard_noise(values: Tensor) -> Tensor:
    """Whether `values` look like those of torch.randn, with which people try a network's shapes."""
    power = values.square().mean()
    # In noise, `roughness` equals `power`. In a picture it is far smaller, because neighbouring pixels are alike.
    roughness = values.diff(dim=-1).square().mean() / 2
    tolerance = 0.02 + 7 * torch.ones_like(values).sum().rsqrt()
    return ((power - 1).abs() < tolerance) & ((roughness - 1).abs() < tolerance)


def _out_of_range(pixels: Tensor) -> Tensor:
    # Added noise and the overshoot of resizing average out over a few pixels. A wrong scale does not.
    blocks = functional.avg_pool2d(pixels, 4, ceil_mode=True)
    return (blocks - blocks.clamp(0, 1)).abs().mean() > MAX_EXCESS


def inspectable(images: Tensor) -> bool:
    """Whether `images` hold values that Python can read now."""
    if not eager() or images.is_meta or is_fake(images) or not images.numel():
        return False
    return not (images.is_cuda and torch.cuda.is_current_stream_capturing())


def check_pixels(images: Tensor, pixels: Tensor) -> None:
    """Raise ValueError if `pixels`, which are `images` with any known normalisation undone, are on another scale."""
    if _out_of_range(pixels) and not _is_standard_noise(images.to(pixels.dtype)):
        raise ValueError(
            f"gain control needs pixels from 0 to 1, but by its mean and std these run from {pixels.min():.3g} to "
            f"{pixels.max():.3g}. {REMEDY}"
        )


def assert_pixels(images: Tensor, pixels: Tensor) -> None:
    """`check_pixels` as a step of a compiled graph, which can raise only RuntimeError and a fixed message."""
    plausible = ~_out_of_range(pixels) | _is_standard_noise(images.to(pixels.dtype))
    torch._assert_async(plausible, f"gain control needs pixels from 0 to 1, but these are on another scale. {REMEDY}")
