"""A convolutional GMU for networks that have no batch norm of their own after it."""

from typing import Any

import torch
from torch import Tensor, nn

from .conv import GMUConv2d
from .probing import white_noise

# The outputs' variance is about 1e-6 on 16x16 colour patches, which torch's default of 1e-5 would swamp.
EPSILON = 1e-10


class BatchNormGMUConv2d(GMUConv2d):
    """`GMUConv2d`, followed by its own batch norm, `norm`.

    A few rows capture little of a large patch, so at first every output is close to 1 / e whatever the image.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        like = self.weight
        self.norm: nn.Module = nn.BatchNorm2d(self.out_channels, EPSILON, device=like.device, dtype=like.dtype)
        self.calibrate()

    @torch.no_grad()
    def calibrate(self) -> None:
        """Start the running statistics from white noise's. A variance of 1 would take over 100 steps to fade."""
        training = self.training
        y = GMUConv2d.forward(self.eval(), white_noise((256, self.in_channels, *self._span()), self.weight))
        self.train(training)
        self.norm.get_buffer("running_var").copy_(y.var((0, 2, 3)))
        self.norm.get_buffer("running_mean").copy_(y.mean((0, 2, 3)))

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *arguments: Any, **options: Any) -> None:
        # A network that version 0.1 converted was trained without the norm.
        if prefix + "dither_seed" in state_dict and not any(key.startswith(prefix + "norm.") for key in state_dict):
            self.norm = nn.Identity()
        super()._load_from_state_dict(state_dict, prefix, *arguments, **options)

    def forward(self, input: Tensor) -> Tensor:
        y = super().forward(input)
        return self.norm(y) if y.dim() == 4 else self.norm(y[None])[0]
