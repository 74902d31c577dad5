"""The convolutional layer."""

import math
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from gmulab.nn.ops.basis import orthonormal, spanning_rows
from gmulab.nn.ops.convolved import Basis, respond_convolved, spreads, worth_convolving
from gmulab.nn.ops.exponents import cheaper_form
from gmulab.nn.ops.standard import Layout, Piece, chunks, respond_standard
from gmulab.nn.ops.vectors import standardised
from gmulab.nn.patches import Pair, Sliding, by_image, memory_format, pair, patches
from gmulab.nn.runtime import eager, widest
from gmulab.nn.units import Units, count

# Below this sigma, dividing by sigma² would magnify the rounding error of the fast float32 code past 1e-4.
MIN_STANDARD_SIGMA = 0.2


class GMUConv2d(Units, Sliding):
    """Generative matching units on every patch of an image, in place of nn.Conv2d.

    The window is that of nn.Conv2d with zero padding, and the other arguments are those of `GMU`. In evaluation each
    patch position has its own fixed dither. `weight` is (out_channels, order, d) and `bias` is (out_channels, d),
    where d = in_channels x kernel height x kernel width runs as in torch.nn.functional.unfold.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Pair,
        order: int,
        stride: Pair = 1,
        padding: Pair | str = 0,
        dilation: Pair = 1,
        *,
        bias: bool = False,
        normalize: bool = True,
        constant: bool = True,
        degree: int = 1,
        activation: str = "exp",
        sigma: float = 1.0,
        dither: float = 1e-4,
        dither_in_eval: bool = True,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        in_channels = count("in_channels", in_channels, 1)
        out_channels = count("out_channels", out_channels, 1)
        super().__init__(
            in_channels, in_channels * math.prod(pair("kernel_size", kernel_size, 1)), out_channels, order,
            bias=bias, normalize=normalize, constant=constant, degree=degree, activation=activation, sigma=sigma,
            dither=dither, dither_in_eval=dither_in_eval, device=device, dtype=dtype,
        )  # fmt: skip
        self._set_window(in_channels, out_channels, kernel_size, stride, padding, dilation)

    @property
    def standard(self) -> bool:
        """Whether these are the paper's convolutional units, which have faster forms that need only float32."""
        usual = self.bias is None and self.normalize and self.constant and self.activation == "exp"
        return usual and self.order > 0 and self.sigma >= MIN_STANDARD_SIGMA

    def _basis(self, like: Tensor) -> Tensor:
        """Orthonormal rows (units, k, d) for what each unit spans beside the row of ones."""
        return orthonormal(spanning_rows(self.weight.to(widest(like)), self.degree, constant=True))

    def _standardised(self, windows: Tensor) -> Iterator[Piece]:
        """The patches, a chunk at a time, scaled so that exp(-z) is 2 to minus their squared residual."""
        d = self.weight.shape[2]
        batch, rows, columns = windows.shape[3:]
        noise = self.noise(windows, (d, batch, rows * columns))
        deviation = 1 / (self.sigma * math.sqrt(d * math.log(2)))
        # A compiler does its own tiling, and must not be tied to one batch size.
        if not eager():
            yield standardised(patches(windows), noise, self.dither, deviation)
            return
        for images, band in chunks(windows, batch, rows, 2 * d * columns):
            share = None if noise is None else noise[:, images, band.start * columns : band.stop * columns]
            yield standardised(patches(windows[:, :, :, images, band]), share, self.dither, deviation)

    def _by_patches(self, images: Tensor, channels_last: bool) -> Tensor:
        windows = self._windows(images)
        form = cheaper_form(self.order * self.degree, self.weight.shape[2])

        def matrix() -> Tensor:
            return form.matrix_for(self._basis(images)).to(images.dtype).contiguous()

        batch, rows, columns = windows.shape[3:]
        layout = Layout((batch, self.out_channels, rows * columns), channels_last, form)
        weights = self._operands.get(matrix, [self.weight], self.degree, ("matrix", images.dtype))
        return respond_standard(layout, weights, self._standardised(windows)).unflatten(2, (rows, columns))

    def _by_convolution(self, images: Tensor, channels_last: bool) -> Tensor | None:
        """The outputs, computed as a convolution. None if some patch is too nearly flat for that to be accurate."""
        layout = memory_format(channels_last)
        images = images.contiguous(memory_format=layout)
        convolve = partial(functional.conv2d, stride=self.stride, padding=self.padding, dilation=self.dilation)
        d = self.weight.shape[2]
        ones = images.new_ones(1, 1, *self.kernel_size, dtype=torch.float64)
        spread = spreads(images, partial(convolve, weight=ones), d, self.sigma)
        if spread is None:
            return None

        def kernels() -> Tensor:
            rows = Basis.apply(spanning_rows(self.weight.double(), self.degree, constant=False), images.dtype)
            rows = rows.unflatten(2, (self.in_channels, *self.kernel_size)).transpose(0, 1)
            # One copy puts the rows in order and in the images' layout.
            return (rows.movedim(2, 4).contiguous().movedim(4, 2) if channels_last else rows).flatten(0, 1)

        weights = self._operands.get(kernels, [self.weight], self.degree, ("kernels", images.dtype))
        return respond_convolved(convolve(images, weights), spread, self.out_channels, d, self.sigma)

    def _respond_to_images(self, images: Tensor, channels_last: bool) -> Tensor:
        if not self.standard:
            return by_image(self._respond, self._windows(images))
        y = self._by_convolution(images, channels_last) if not self.dithering and worth_convolving(images) else None
        return self._by_patches(images, channels_last) if y is None else y

    def forward(self, input: Tensor) -> Tensor:
        return self._slide(self._respond_to_images, input, self.weight)

    def extra_repr(self) -> str:
        return f"{self._window_repr()}, {super().extra_repr()}"
