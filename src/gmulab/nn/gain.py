"""A first layer for photographs: an ordinary convolution behind contrast gain control. See docs/robust-layers.md."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from gmulab.nn.pixels import assert_pixels, check_pixels, inspectable
from gmulab.nn.runtime import autocasting, sparing, without_autocast

# A wrong scale shows at once. Later batches are spared the check, which on a GPU waits for the device.
CHECKED_BATCHES = 16
# By default, the filters grow as this power of the image's side. The study `design` chose it.
GROWTH = 0.5

PerChannel = float | Sequence[float] | Tensor


def _gaussian(size: int, sigma: Tensor, like: Tensor) -> Tensor:
    """The matrix (size, size) that blurs a line of pixels. Its rows sum to 1 at the ends too."""
    place = torch.arange(size, device=like.device).float()
    distance = (place[:, None] - place).abs() / sigma
    weights = torch.exp(-0.5 * distance * distance) * (distance <= 4)
    return (weights / weights.sum(1, keepdim=True)).to(like.dtype)


def _blurred(images: Tensor, sigma: Tensor) -> Tensor:
    # On so few channels, two matrix products are faster than a convolution.
    down = _gaussian(images.shape[-2], sigma, images)
    across = _gaussian(images.shape[-1], sigma, images)
    return down @ images @ across.t()


def _unit_contrast(images: Tensor, floor: float) -> Tensor:
    """Each image over its root mean square. One that is fainter than `floor` stays faint."""
    return images * ((images * images).mean([-3, -2, -1], keepdim=True) + floor * floor).rsqrt()


def _despeckled(images: Tensor) -> Tensor:
    """Each value held within the range of its four neighbours."""
    padded = functional.pad(images, [1, 1, 1, 1], mode="reflect")
    up = padded[..., :-2, 1:-1]
    down = padded[..., 2:, 1:-1]
    left = padded[..., 1:-1, :-2]
    right = padded[..., 1:-1, 2:]
    least = torch.minimum(torch.minimum(up, down), torch.minimum(left, right))
    most = torch.maximum(torch.maximum(up, down), torch.maximum(left, right))
    return torch.minimum(torch.maximum(images, least), most)


def _per_channel(name: str, given: PerChannel, channels: int) -> Tensor:
    """`given` as (channels, 1, 1)."""
    values = torch.as_tensor(given, dtype=torch.float64, device="cpu").detach().flatten()
    if len(values) not in (1, channels) or not values.isfinite().all():
        raise ValueError(f"{name} must be a finite number, or one for each of the {channels} channels, not {given}")
    return values.expand(channels).clone().view(channels, 1, 1)


class GainControlConv2d(nn.Conv2d):
    """nn.Conv2d, on images whose coarse detail, fine detail and colour have each been brought to unit contrast.

    It has the arguments and the parameters of nn.Conv2d. Its filters are made for pixels that run from 0 to 1, so a
    new layer raises ValueError for images on another scale, unless `mean` and `std` account for that.

    Args:
        scale: Multiplies the sizes of the filters. By default it is 1 for images of up to 32 pixels a side, and grows
            with the square root of the side beyond that, so it is 2 at 128 pixels.
        noise: In training, each image then gets Gaussian noise, of a deviation drawn between 0 and this.
        mean, std: The images are (pixels - mean) / std, as torchvision's Normalize makes them. Each is a number, or
            one for each channel. They are saved in the state dict.
    """

    mean: Tensor | None
    std: Tensor | None
    growth: Tensor | None

    def __init__(
        self,
        *arguments: Any,
        scale: float | None = None,
        noise: float = 0.5,
        mean: PerChannel | None = None,
        std: PerChannel | None = None,
        **options: Any,
    ) -> None:
        super().__init__(*arguments, **options)
        if scale is not None and not 0 < scale < math.inf:
            raise ValueError(f"scale must be a positive number, not {scale}")
        if not 0 <= noise < math.inf:
            raise ValueError(f"noise must be zero or a positive number, not {noise}")
        self.scale = 1.0 if scale is None else float(scale)
        # It is saved with the weights, so that those fitted to filters of a fixed size can be told apart.
        self.register_buffer("growth", self.weight.new_tensor(GROWTH) if scale is None else None)
        self.noise = float(noise)
        self._set_defaults()
        self._untrained = True
        if mean is not None or std is not None:
            self._set_normalization(0.0 if mean is None else mean, 1.0 if std is None else std)

    def _set_defaults(self) -> None:
        self.register_buffer("mean", None)
        self.register_buffer("std", None)
        self._untrained = False
        self._checked_batches = 0
        # A tuple keeps the norm from becoming a part of this layer.
        self._watched_norms: tuple[nn.Module, ...] = ()

    def _set_normalization(self, mean: PerChannel, std: PerChannel) -> None:
        deviations = _per_channel("std", std, self.in_channels)
        if not (deviations > 0).all():
            raise ValueError(f"std must be positive, not {std}")
        dtype = torch.promote_types(self.weight.dtype, torch.float32)
        self.mean = _per_channel("mean", mean, self.in_channels).to(self.weight.device, dtype)
        self.std = deviations.to(self.weight.device, dtype)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Earlier releases pickled the layer without these.
        if "mean" not in self._buffers:
            self._set_defaults()
        if "growth" not in self._buffers:
            self.register_buffer("growth", None)
        self._checked_batches = 0

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *arguments: Any, **options: Any) -> None:
        # The weights were fitted under the saved normalisation, so it applies even if this layer was given none.
        if self.mean is None and prefix + "mean" in state_dict:
            self._set_normalization(0.0, 1.0)
        # Weights that were saved without a growth were fitted to filters of one size for all images.
        if self.growth is not None and prefix + "weight" in state_dict:
            state_dict.setdefault(prefix + "growth", state_dict[prefix + "weight"].new_zeros(()))
        self._untrained = False
        self._checked_batches = 0
        super()._load_from_state_dict(state_dict, prefix, *arguments, **options)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        had_no_values = self.growth is not None and self.growth.is_meta
        # Rounded to 16 bits, the normalisation would give grey images a colour.
        super()._apply(sparing(fn, [self.mean, self.std]), recurse)
        # `to_empty` leaves its caller to set the weights, and nobody would think of setting this too.
        if had_no_values and self.growth is not None:
            self.growth.fill_(GROWTH)
        return self

    def watch(self, norm: nn.Module) -> None:
        """Add no noise while the statistics of the batch norm `norm` are being measured afresh, as by `update_bn`."""
        self._watched_norms = (norm,)

    def _measuring(self) -> bool:
        # `update_bn` takes the momentum away, so that all batches count equally.
        return not torch.is_grad_enabled() and any(norm.momentum is None for norm in self._watched_norms)

    def _pixels(self, images: Tensor) -> Tensor:
        """`images` from 0 to 1, in at least float32."""
        # Fine detail is a small difference of two blurs, which 16 bits would swamp.
        images = images.to(torch.promote_types(images.dtype, torch.float32))
        # TorchScript narrows the types of local names only.
        mean = self.mean
        std = self.std
        if mean is None or std is None:
            return images
        return torch.addcmul(mean, images, std)

    def _check(self, images: Tensor) -> None:
        """Refuse another scale before a network is fitted to it. Trained weights then take what they are given."""
        if torch.compiler.is_compiling():
            # A count of batches would have the graph compiled again at each step.
            if self.training and not torch.compiler.is_exporting():
                assert_pixels(images.detach(), self._pixels(images.detach()))
            return
        if self.training and self._untrained:
            self._untrained = False
            self._checked_batches = 0
        if (self.training or self._untrained) and self._checked_batches < CHECKED_BATCHES and inspectable(images):
            check_pixels(images.detach(), self._pixels(images.detach()))
            self._checked_batches += 1

    def _scale_for(self, pixels: Tensor) -> Tensor:
        growth = self.growth
        if growth is None:
            return pixels.new_full([], self.scale)
        # Counting the pixels in a tensor lets an exported graph take images of any size.
        side = pixels.new_ones([pixels.shape[-2], pixels.shape[-1]]).sum().sqrt()
        return self.scale * (side / 32).clamp_min(1) ** growth

    def filtered(self, images: Tensor) -> Tensor:
        """What the convolution is given, in the shape and the type of `images`."""
        pixels = _despeckled(self._pixels(images))
        scale = self._scale_for(pixels)
        grey = pixels.mean(-3, keepdim=True)
        detail = _blurred(grey, 0.7 * scale)
        detail = detail - detail.mean([-2, -1], keepdim=True)
        detail = detail - 0.85 * _blurred(detail, 3 * scale)
        coarse = _blurred(detail, scale)
        y = _unit_contrast(coarse, 0.01) + _unit_contrast(detail - coarse, 0.002)
        if self.in_channels > 1:
            y = y + _unit_contrast(_blurred(pixels - grey, 1.2 * scale), 0.02)
        noisy = self.training and self.noise > 0
        if not torch.jit.is_scripting():
            noisy = noisy and not self._measuring()
        if noisy:
            # Without noise, the network would learn to undo the blur.
            y = y + torch.randn_like(y) * (self.noise * torch.rand_like(y[..., :1, :1, :1]))
        return y.to(images.dtype)

    def forward(self, input: Tensor) -> Tensor:
        if not torch.jit.is_scripting():  # noqa: SIM102 (TorchScript skips a block only for this test alone)
            # torch.fx passes a stand-in, which has neither values nor a device.
            if isinstance(input, Tensor):
                self._check(input)
                if autocasting(input):
                    with without_autocast(input):
                        y = self.filtered(input.float())
                    return self._conv_forward(y, self.weight, self.bias)
        return self._conv_forward(self.filtered(input), self.weight, self.bias)

    def extra_repr(self) -> str:
        scale = self.scale if self.growth is None else None
        return f"{super().extra_repr()}, scale={scale}, noise={self.noise}"
