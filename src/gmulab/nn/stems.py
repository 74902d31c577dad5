"""A convolutional GMU for networks that have no batch norm of their own after it."""

from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from gmulab.nn.conv import GMUConv2d
from gmulab.nn.probing import white_noise
from gmulab.nn.runtime import sparing, working_copy

# The outputs' variance is about 1e-6 on 16x16 colour patches, which torch's default of 1e-5 would swamp.
EPSILON = 1e-10


class BatchNormGMUConv2d(GMUConv2d):
    """`GMUConv2d`, followed by its own batch norm, `norm`.

    A few rows capture little of a large patch, so at first every output is close to 1 / e whatever the image.
    16 bits would round the differences away, so the norm's statistics and input stay in at least float32.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        dtype = torch.promote_types(self.weight.dtype, torch.float32)
        self.norm: nn.Module = nn.BatchNorm2d(self.out_channels, EPSILON, device=self.weight.device, dtype=dtype)
        for parameter in self.norm.parameters():
            parameter.data = parameter.data.to(self.weight.dtype)
        self.calibrate()

    @torch.no_grad()
    def calibrate(self) -> None:
        """Set the norm's running statistics to those of the units' outputs on white noise.

        torch's initial variance of 1 is far too large here, and would take over 100 steps to fade.
        """
        training = self.training
        y = self.eval()._unrounded(white_noise((256, self.in_channels, *self._span()), self.weight))
        self.train(training)
        self.norm.get_buffer("running_var").copy_(y.var((0, 2, 3)))
        self.norm.get_buffer("running_mean").copy_(y.mean((0, 2, 3)))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *arguments: Any, **options: Any) -> None:
        # Weights saved by version 0.1 have no entries for the norm. That network was trained without it, so we drop it.
        if prefix + "dither_seed" in state_dict and not any(key.startswith(prefix + "norm.") for key in state_dict):
            self.norm = nn.Identity()
        super()._load_from_state_dict(state_dict, prefix, *arguments, **options)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        return super()._apply(sparing(fn, self.norm.buffers()), recurse)

    def _unrounded(self, images: Tensor) -> Tensor:
        """The units' outputs, in at least float32."""
        images = working_copy(images, self.weight)
        return self._slide(self._respond_to_images, images, images)

    def _normed(self, y: Tensor) -> Tensor:
        """Apply the batch norm to `y` in the dtype of its statistics. torch needs its parameters in that dtype too."""
        statistics = dict(self.norm.named_buffers())
        dtype = statistics.get("running_mean", y).dtype
        y = y.to(dtype)
        if all(parameter.dtype == dtype for parameter in self.norm.parameters()):
            return self.norm(y)
        wide = {name: parameter.to(dtype) for name, parameter in self.norm.named_parameters()}
        if self.norm.training:
            return functional_call(self.norm, wide, y)
        # `functional_call` swaps the parameters for a moment, which threads that share a network would see.
        mean = statistics["running_mean"]
        variance = statistics["running_var"]
        return functional.batch_norm(y, mean, variance, wide["weight"], wide["bias"], eps=EPSILON)

    def forward(self, input: Tensor) -> Tensor:
        y = self._unrounded(input)
        y = self._normed(y) if y.dim() == 4 else self._normed(y[None])[0]
        return y.to(self.weight.dtype)
