"""Fixed filters that go before an image network. Each maps images (n, C, H, W) to images of the same shape."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from gmulab.models.cnn import cnn

Shape = tuple[int, ...]


class Blur(nn.Module):
    """A Gaussian of deviation `sigma` pixels on each channel. The border is repeated, so a flat image stays flat."""

    kernel: Tensor

    def __init__(self, channels: int, sigma: float) -> None:
        super().__init__()
        self.radius = math.ceil(2 * sigma)
        self.channels = channels
        line = torch.exp(-0.5 * (torch.arange(-self.radius, self.radius + 1) / sigma) ** 2)
        self.register_buffer("kernel", (line[:, None] * line / line.sum() ** 2).repeat(channels, 1, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        padded = functional.pad(images, [self.radius] * 4, mode="replicate")
        return functional.conv2d(padded, self.kernel, groups=self.channels)


class CentreSurround(nn.Module):
    """A difference of Gaussians, which passes neither the finest detail nor the brightness."""

    def __init__(self, channels: int, centre: float = 0.7, surround: float = 2.0) -> None:
        super().__init__()
        self.centre = Blur(channels, centre)
        self.surround = Blur(channels, surround)

    def forward(self, images: Tensor) -> Tensor:
        return self.centre(images) - self.surround(images)


class LocalContrast(nn.Module):
    """Each pixel less its local mean, over the local deviation or, if that is larger, the image's mean deviation.

    That lower limit keeps a blank area blank (Jarrett et al., 2009), which `NormalizedConv2d` does not.
    """

    def __init__(self, channels: int, sigma: float = 2.0) -> None:
        super().__init__()
        self.blur = Blur(channels, sigma)

    def forward(self, images: Tensor) -> Tensor:
        centred = images - self.blur(images)
        deviation = (self.blur(centred * centred).mean(1, keepdim=True) + 1e-6).sqrt()
        return centred / torch.maximum(deviation, deviation.mean((2, 3), keepdim=True))


class PixelDither(nn.Module):
    """Noise drawn once for each pixel, so that overlapping patches share it. Evaluation uses one fixed pattern."""

    pattern: Tensor

    def __init__(self, shape: Shape, deviation: float = 1e-4) -> None:
        super().__init__()
        self.deviation = deviation
        self.register_buffer("pattern", torch.randn(shape))

    def forward(self, images: Tensor) -> Tensor:
        return images + self.deviation * (torch.randn_like(images) if self.training else self.pattern)


def _low_pass(shape: Shape) -> nn.Module:
    return Blur(shape[0], 0.8)


def _centre_surround(shape: Shape) -> nn.Module:
    return CentreSurround(shape[0])


def _local_contrast(shape: Shape) -> nn.Module:
    return LocalContrast(shape[0])


FRONT_ENDS: dict[str, Callable[[Shape], nn.Module]] = {
    "low_pass": _low_pass,
    "centre_surround": _centre_surround,
    "local_contrast": _local_contrast,
    "pixel_dither": PixelDither,
}


def filtered_cnn(input_shape: Shape, classes: int, *, front_end: str, width: int = 64, **options: Any) -> nn.Module:
    """The four-layer CNN behind one of `FRONT_ENDS`. It starts from the weights that the plain one would."""
    network = cnn(input_shape, classes, width=width, **options)
    return nn.Sequential(FRONT_ENDS[front_end](input_shape), network)
