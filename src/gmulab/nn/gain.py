"""A first layer for photographs: an ordinary convolution behind contrast gain control. docs/robust-layer.md has why."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .runtime import autocasting, without_autocast


def _gaussian(size: int, sigma: float, like: Tensor) -> Tensor:
    """The matrix (size, size) that blurs a line of pixels. Its rows sum to 1 at the ends too."""
    place = torch.arange(size, device=like.device).float()
    distance = (place[:, None] - place).abs() / sigma
    weights = torch.exp(-0.5 * distance * distance) * (distance <= 4)
    return (weights / weights.sum(1, keepdim=True)).to(like.dtype)


def _blurred(images: Tensor, sigma: float) -> Tensor:
    # On so few channels, two matrix products are faster than a convolution.
    down, across = _gaussian(images.shape[-2], sigma, images), _gaussian(images.shape[-1], sigma, images)
    return down @ images @ across.t()


def _unit_contrast(images: Tensor, floor: float) -> Tensor:
    """Each image over its root mean square. One that is fainter than `floor` stays faint."""
    return images * ((images * images).mean([-3, -2, -1], keepdim=True) + floor * floor).rsqrt()


def _despeckled(images: Tensor) -> Tensor:
    """Each value held within the range of its four neighbours."""
    padded = functional.pad(images, [1, 1, 1, 1], mode="reflect")
    up, down, left, right = padded[..., :-2, 1:-1], padded[..., 2:, 1:-1], padded[..., 1:-1, :-2], padded[..., 1:-1, 2:]
    least = torch.minimum(torch.minimum(up, down), torch.minimum(left, right))
    most = torch.maximum(torch.maximum(up, down), torch.maximum(left, right))
    return torch.minimum(torch.maximum(images, least), most)


class GainControlConv2d(nn.Conv2d):
    """nn.Conv2d, on images whose coarse detail, fine detail and colour have each been brought to unit contrast.

    It has the arguments and the parameters of nn.Conv2d, and is made for pixels that run from 0 to 1.

    Args:
        scale: Multiplies the sizes of the filters, which were chosen for images of 32 pixels.
        noise: In training, each image then gets Gaussian noise, of a deviation drawn between 0 and this.
    """

    def __init__(self, *arguments: Any, scale: float = 1.0, noise: float = 0.5, **options: Any) -> None:
        super().__init__(*arguments, **options)
        if not 0 < scale < math.inf:
            raise ValueError(f"scale must be a positive number, not {scale}")
        if not 0 <= noise < math.inf:
            raise ValueError(f"noise must be zero or a positive number, not {noise}")
        self.scale, self.noise = float(scale), float(noise)

    def filtered(self, images: Tensor) -> Tensor:
        """What the convolution is given, in the shape of `images`."""
        images = _despeckled(images)
        grey = images.mean(-3, keepdim=True)
        detail = _blurred(grey, 0.7 * self.scale)
        detail = detail - detail.mean([-2, -1], keepdim=True)
        detail = detail - 0.85 * _blurred(detail, 3 * self.scale)
        coarse = _blurred(detail, self.scale)
        y = _unit_contrast(coarse, 0.01) + _unit_contrast(detail - coarse, 0.002)
        if self.in_channels > 1:
            y = y + _unit_contrast(_blurred(images - grey, 1.2 * self.scale), 0.02)
        if self.training and self.noise > 0:
            # Without noise, the network would learn to undo the blur.
            y = y + torch.randn_like(y) * (self.noise * torch.rand_like(y[..., :1, :1, :1]))
        return y

    def forward(self, input: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102 (TorchScript skips a block only for this test alone)
            if type(input) is Tensor and autocasting(input):
                # Fine detail is a small difference of two blurs, which 16 bits would swamp.
                with without_autocast(input):
                    y = self.filtered(input.float())
                return self._conv_forward(y, self.weight, self.bias)
        return self._conv_forward(self.filtered(input), self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, scale={self.scale}, noise={self.noise}"
