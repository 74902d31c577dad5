"""The control in the vision experiments: a convolution with the GMU's preprocessing of patches, but no GMU."""

import math

import torch
from torch import Tensor, nn

from gmulab.nn.ops.vectors import dithered, standardised
from gmulab.nn.patches import Pair, Sliding, patches
from gmulab.nn.units import check_normalizable, count


class NormalizedConv2d(Sliding):
    """An ordinary convolution of patches that are dithered, centred and scaled exactly as in `GMUConv2d`.

    `normalize=False` leaves only the dither. `weight` and `bias` are shaped and drawn as in nn.Conv2d.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Pair,
        stride: Pair = 1,
        padding: Pair | str = 0,
        dilation: Pair = 1,
        *,
        bias: bool = True,
        normalize: bool = True,
        dither: float = 1e-4,
        dither_in_eval: bool = True,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        in_channels = count("in_channels", in_channels, 1)
        out_channels = count("out_channels", out_channels, 1)
        self._set_dither(dither, dither_in_eval, device)
        self._set_window(in_channels, out_channels, kernel_size, stride, padding, dilation)
        if normalize:
            check_normalizable(in_channels * math.prod(self.kernel_size))
        self.normalize = normalize
        self.weight = nn.Parameter(
            torch.empty(out_channels, in_channels, *self.kernel_size, device=device, dtype=dtype)
        )
        self.bias = nn.Parameter(torch.empty(out_channels, device=device, dtype=dtype)) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw the parameters and the seed of the evaluation dither afresh."""
        bound = 1 / math.sqrt(self.weight[0].numel())
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -bound, bound)
        self._reset_dither()

    def _respond_to_images(self, images: Tensor, channels_last: bool) -> Tensor:
        windows = self._windows(images)
        x = patches(windows)
        noise = self.noise(x)
        x = standardised(x, noise, self.dither)[0] if self.normalize else dithered(x, noise, self.dither)
        weight = self.weight.flatten(1)
        if self.bias is not None:
            # As one more column of the product, the bias costs no pass over the much larger output.
            x = torch.cat([x, torch.ones_like(x[:1])])
            weight = torch.cat([weight, self.bias[:, None]], 1)
        weight = weight.to(x.dtype).expand(x.shape[1], -1, -1)
        y = torch.bmm(x.permute(1, 2, 0), weight.mT).mT if channels_last else torch.bmm(weight, x.transpose(0, 1))
        return y.unflatten(2, windows.shape[4:])

    def forward(self, input: Tensor) -> Tensor:
        return self._slide(self._respond_to_images, input, self.weight)

    def extra_repr(self) -> str:
        return f"{self._window_repr()}, bias={self.bias is not None}, normalize={self.normalize}, {self._dither_repr()}"
