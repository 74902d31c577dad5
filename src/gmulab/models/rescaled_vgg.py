"""The GMU network of the authors' CIFAR-10 script, in which a fixed rescaling replaces the first batch norm."""

import math
from typing import Any

from torch import Tensor, nn

from gmulab.models.vgg import vgg16

# What a GMU outputs when its squared error is 1. At an error of 0 it outputs 1.
_AT_UNIT_ERROR = math.exp(-1)


class Rescale(nn.Module):
    """Maps a GMU's outputs at the errors 0 and 1 to +0.5 and -0.5."""

    def forward(self, outputs: Tensor) -> Tensor:
        return (outputs - _AT_UNIT_ERROR) / (1 - _AT_UNIT_ERROR) - 0.5


def rescaled_vgg16(input_shape: tuple[int, ...], classes: int, *, width: int = 64, **first: Any) -> nn.Module:
    gmu, _batch_norm, *later = vgg16(input_shape, classes, width=width, **first).children()
    return nn.Sequential(gmu, Rescale(), *later)
