"""The sliding window of a convolution: from images to patches, and from responses back to images."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional

from gmulab.nn.dither import Dithered
from gmulab.nn.runtime import eager, readable, true_float32, without_autocast, working_copy
from gmulab.nn.units import count

Pair = int | Sequence[int]
# The gradient of a patch's normalisation contains 1 / (its length)³. Inputs up to this size keep that from underflowing
# in float32.
MAX_FLOAT32_INPUT = 1e12


def pair(name: str, value: Pair, least: int) -> tuple[int, int]:
    """`value` as (vertical, horizontal)."""
    values = tuple(value) if isinstance(value, Sequence) else (value,)
    if len(values) not in (1, 2):
        raise ValueError(f"{name} must be one whole number or two, not {value!r}")
    return count(name, values[0], least), count(name, values[-1], least)


class Sliding(Dithered):
    """A layer that responds to every patch of an image, with the geometry of nn.Conv2d."""

    _channels_last = False

    def _set_window(
        self, in_channels: int, out_channels: int, kernel_size: Pair, stride: Pair, padding: Pair | str, dilation: Pair
    ) -> None:
        self.in_channels = in_channels
        self.out_channels = out_channels
        self.kernel_size = pair("kernel_size", kernel_size, 1)
        self.stride = pair("stride", stride, 1)
        self.dilation = pair("dilation", dilation, 1)
        self.padding = padding if isinstance(padding, str) else pair("padding", padding, 0)
        if isinstance(padding, str) and padding not in ("same", "valid"):
            raise ValueError(f'padding must be "same", "valid" or a number of pixels, not {padding!r}')
        if padding == "same" and self.stride != (1, 1):
            raise ValueError('padding="same" needs a stride of 1; give the padding in pixels')

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Note which memory format `Module.to(memory_format=...)` asks for.

        That call changes only tensors of four dimensions, and the layer may have none. So we apply `fn` to a dummy
        tensor and look at its strides.
        """
        probe = torch.zeros(2, 2, 2, 2, device="cpu").contiguous(memory_format=memory_format(self._channels_last))
        self._channels_last = fn(probe).stride(1) == 1
        return super()._apply(fn, recurse)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Pickles of version 0.1 hold their memory format in a buffer.
        if "_layout" in self._buffers:
            self._channels_last = self.get_buffer("_layout").stride(1) == 1
            delattr(self, "_layout")

    def _fresh_noise(self, like: Tensor, d: int, batch: int, positions: int) -> Tensor:
        """Training noise (d, batch, positions), cut from one table to save most of the random draws.

        Element j of image i's patches gets row i + j of the table. The values that one image receives are still all
        independent, and no two images get the same patch of noise.
        """
        table = torch.randn(batch + d, positions, dtype=like.dtype, device=like.device)
        return table.unfold(0, d, 1)[:batch].permute(2, 0, 1)

    def _span(self) -> tuple[int, int]:
        """The rows and columns of the image that one patch stretches over."""
        tall, wide = (step * (size - 1) + 1 for size, step in zip(self.kernel_size, self.dilation, strict=True))
        return tall, wide

    def _margins(self) -> tuple[int, int, int, int]:
        """The zeros that go to the left, right, top and bottom of an image."""
        if not isinstance(self.padding, str):
            return self.padding[1], self.padding[1], self.padding[0], self.padding[0]
        tall, wide = self._span() if self.padding == "same" else (1, 1)
        return (wide - 1) // 2, wide // 2, (tall - 1) // 2, tall // 2

    def _windows(self, images: Tensor) -> Tensor:
        """A view (channels, kernel rows, kernel columns, batch, rows, columns) of the padded `images`' patches."""
        tall, wide = self._span()
        padded = functional.pad(images, self._margins()).contiguous()
        if padded.shape[2] < tall or padded.shape[3] < wide:
            raise RuntimeError(f"the padded input {tuple(padded.shape[2:])} is smaller than the kernel {(tall, wide)}")
        view = padded.unfold(2, tall, self.stride[0]).unfold(3, wide, self.stride[1])
        return view[..., :: self.dilation[0], :: self.dilation[1]].permute(1, 4, 5, 0, 2, 3)

    def _slide(self, respond: Callable[[Tensor, bool], Tensor], x: Tensor, parameter: Tensor) -> Tensor:
        """Apply `respond` to `x` as nn.Conv2d would.

        `respond` maps a batch of images to (batch, units, rows, columns). Its second argument says whether the result
        should be in the channels-last memory format.
        """
        if x.dim() not in (3, 4) or x.shape[-3] != self.in_channels:
            raise RuntimeError(f"expected images ([batch,] {self.in_channels}, height, width), not {tuple(x.shape)}")
        images = working_copy(x if x.dim() == 4 else x[None], parameter)
        last = self._channels_last or (x.dim() == 4 and x.stride(1) == 1 and not x.is_contiguous())
        with without_autocast(x):
            y = respond(images.double() if _beyond_float32(images) else images, last)
        y = y.contiguous(memory_format=memory_format(last)).to(parameter.dtype)
        return y if x.dim() == 4 else y[0]

    def _window_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}, "
            f"padding={self.padding!r}, dilation={self.dilation}"
        )


def memory_format(channels_last: bool) -> torch.memory_format:
    return torch.channels_last if channels_last else torch.contiguous_format


def _beyond_float32(images: Tensor) -> bool:
    """Whether these float32 `images` need float64, because products are set to lose bits or squares could overflow."""
    if images.dtype != torch.float32 or not readable(images) or not images.numel():
        return False
    values = images.detach()
    return not (true_float32() and values.amin() >= -MAX_FLOAT32_INPUT and values.amax() <= MAX_FLOAT32_INPUT)


def patches(windows: Tensor) -> Tensor:
    """A copy (d, batch, positions) of the patches in `windows`, with d running as in torch.nn.functional.unfold."""
    if not eager():
        # Some versions of torch.export fix the batch size if dimensions before the batch are merged.
        windows = windows.movedim(3, 0).contiguous().flatten(4).flatten(1, 3).transpose(0, 1)
        return windows.clone(memory_format=torch.contiguous_format)
    return windows.clone(memory_format=torch.contiguous_format).flatten(4).flatten(0, 2)


def by_image(respond: Callable[[Tensor], Tensor], windows: Tensor) -> Tensor:
    """Apply `respond`, from patches to (units, batch x positions), and copy that to (batch, units, rows, columns)."""
    y = respond(patches(windows)).unflatten(1, windows.shape[3:])
    return y.transpose(0, 1).clone(memory_format=torch.contiguous_format)
