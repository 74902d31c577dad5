"""The convolutional layer."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from .basis import orthonormal, spanning_rows
from .exponents import cheaper_form
from .patches import Pair, Sliding, by_image, pair, patches
from .runtime import eager, widest
from .standard import Layout, per_chunk, respond_standard
from .units import Units, count
from .vectors import standardised

# Below this, dividing by sigma² would magnify the rounding of the standard form past 1e-4.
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
        in_channels, out_channels = count("in_channels", in_channels, 1), count("out_channels", out_channels, 1)
        super().__init__(
            in_channels, in_channels * math.prod(pair("kernel_size", kernel_size, 1)), out_channels, order,
            bias=bias, normalize=normalize, constant=constant, degree=degree, activation=activation, sigma=sigma,
            dither=dither, dither_in_eval=dither_in_eval, device=device, dtype=dtype,
        )  # fmt: skip
        self._set_window(in_channels, out_channels, kernel_size, stride, padding, dilation)

    def _standardised(self, windows: Tensor) -> Iterator[Tensor]:
        """The patches of a few images at a time, scaled so that exp(-z) is 2 to minus their squared residual."""
        d, noise = self.weight.shape[2], None
        deviation = 1 / (self.sigma * math.sqrt(d * math.log(2)))
        # A compiler does its own tiling, and must not be tied to one batch size.
        pieces = windows.split(per_chunk(windows, d * math.prod(windows.shape[4:])), 3) if eager() else [windows]
        for x in map(patches, pieces):
            if noise is None or self.training:
                noise = self.noise(x)
            yield standardised(x, noise, self.dither, deviation)

    def _respond_to_windows(self, windows: Tensor, channels_last: bool) -> Tensor:
        standard = self.order and self.bias is None and self.normalize and self.constant and self.activation == "exp"
        if not standard or self.sigma < MIN_STANDARD_SIGMA:
            return by_image(self._respond, windows)
        form = cheaper_form(self.order * self.degree, self.weight.shape[2])

        def matrix() -> Tensor:
            basis = orthonormal(spanning_rows(self.weight.to(widest(windows)), self.degree, constant=True))
            return form.matrix_for(basis).to(windows.dtype).contiguous()

        batch, rows, columns = windows.shape[3:]
        layout = Layout((batch, self.out_channels, rows * columns), channels_last, form)
        weights = self._operands.get(matrix, [self.weight], self.degree)
        return respond_standard(layout, weights, self._standardised(windows))

    def forward(self, input: Tensor) -> Tensor:
        return self._slide(self._respond_to_windows, input, self.weight)

    def extra_repr(self) -> str:
        return f"{self._window_repr()}, {super().extra_repr()}"
