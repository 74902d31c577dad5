"""The sliding window of a convolution: from images to patches, and from responses back to images."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from .dither import Dithered
from .runtime import autocasting, eager, without_autocast, working_copy
from .units import count

Pair = int | Sequence[int]


def pair(name: str, value: Pair, least: int) -> tuple[int, int]:
    """`value` as (vertical, horizontal)."""
    values = tuple(value) if isinstance(value, Sequence) else (value,)
    if len(values) not in (1, 2):
        raise ValueError(f"{name} must be one whole number or two, not {value!r}")
    return count(name, values[0], least), count(name, values[-1], least)


class Sliding(Dithered):
    """A layer that responds to every patch of an image, with the geometry of nn.Conv2d."""

    _layout: Tensor

    def _set_window(
        self, in_channels: int, out_channels: int, kernel_size: Pair, stride: Pair, padding: Pair | str, dilation: Pair
    ) -> None:
        self.in_channels, self.out_channels = in_channels, out_channels
        self.kernel_size = pair("kernel_size", kernel_size, 1)
        self.stride, self.dilation = pair("stride", stride, 1), pair("dilation", dilation, 1)
        self.padding = padding if isinstance(padding, str) else pair("padding", padding, 0)
        if isinstance(padding, str) and padding not in ("same", "valid"):
            raise ValueError(f'padding must be "same", "valid" or a number of pixels, not {padding!r}')
        if padding == "same" and self.stride != (1, 1):
            raise ValueError('padding="same" needs a stride of 1; give the padding in pixels')
        # Module.to(memory_format=...) only touches tensors of four dimensions, so this one records the request.
        self.register_buffer("_layout", torch.zeros(1, 2, 2, 1, device=self.dither_seed.device), persistent=False)

    def _windows(self, images: Tensor) -> Tensor:
        """A view (channels, kernel rows, kernel columns, batch, rows, columns) of the padded `images`' patches."""
        tall, wide = (step * (size - 1) + 1 for size, step in zip(self.kernel_size, self.dilation, strict=True))
        if isinstance(self.padding, str):
            extra = (tall - 1, wide - 1) if self.padding == "same" else (0, 0)
        else:
            extra = 2 * self.padding[0], 2 * self.padding[1]
        top, left = extra[0] // 2, extra[1] // 2
        padded = functional.pad(images, (left, extra[1] - left, top, extra[0] - top)).contiguous()
        if padded.shape[2] < tall or padded.shape[3] < wide:
            raise RuntimeError(f"the padded input {tuple(padded.shape[2:])} is smaller than the kernel {(tall, wide)}")
        view = padded.unfold(2, tall, self.stride[0]).unfold(3, wide, self.stride[1])
        return view[..., :: self.dilation[0], :: self.dilation[1]].permute(1, 4, 5, 0, 2, 3)

    def _slide(self, respond: Callable[[Tensor, bool], Tensor], x: Tensor, parameter: Tensor) -> Tensor:
        """Apply `respond` to `x` as nn.Conv2d would.

        It maps `_windows(x)` to (batch, units, positions), and is told whether units should go last in memory.
        """
        if x.dim() not in (3, 4) or x.shape[-3] != self.in_channels:
            raise RuntimeError(f"expected images ([batch,] {self.in_channels}, height, width), not {tuple(x.shape)}")
        images = working_copy(x if x.dim() == 4 else x[None], parameter)
        last = self._layout.stride(1) == 1 or (x.dim() == 4 and x.stride(1) == 1 and not x.is_contiguous())
        with without_autocast(x):
            windows = self._windows(images)
            y = respond(windows, last).unflatten(2, windows.shape[4:])
        y = y.contiguous(memory_format=torch.channels_last if last else torch.contiguous_format)
        y = y if x.dim() == 4 else y[0]
        return y if autocasting(x) else y.to(x.dtype)

    def _window_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, stride={self.stride}, "
            f"padding={self.padding!r}, dilation={self.dilation}"
        )


def patches(windows: Tensor) -> Tensor:
    """The patches (d, batch, positions) in `windows`, with d running as in torch.nn.functional.unfold."""
    if not eager():
        # Some versions of torch.export fix the batch size if dimensions before the batch are merged.
        return windows.movedim(3, 0).contiguous().flatten(4).flatten(1, 3).transpose(0, 1).contiguous()
    return windows.contiguous().flatten(4).flatten(0, 2)


def by_image(respond: Callable[[Tensor], Tensor], windows: Tensor) -> Tensor:
    """Apply `respond`, from patches to (units, batch x positions), and copy that to (batch, units, positions)."""
    x = patches(windows)
    return respond(x).unflatten(1, x.shape[1:]).transpose(0, 1).clone(memory_format=torch.contiguous_format)
