"""The GMU network of the authors' CIFAR-10 script, in which a fixed rescaling replaces the first batch norm."""

import math
from typing import Any

from torch import Tensor, nn

from gmulab.models.vgg import vgg16


class Rescale(nn.Module):
    """Maps a GMU's outputs at the errors 0 and 1 to +0.5 and -0.5."""

    def forward(self, outputs: Tensor) -> Tensor:
        # A GMU outputs exp(-error). TorchScript cannot read a global, so the constant is worked out here.
        at_unit_error = math.exp(-1.0)
        return (outputs - at_unit_error) / (1 - at_unit_error) - 0.5


def rescaled_vgg16(input_shape: tuple[int, ...], classes: int, *, width: int = 64, **first: Any) -> nn.Module:
    gmu, _batch_norm, *later = vgg16(input_shape, classes, width=width, **first).children()
    return nn.Sequential(gmu, Rescale(), *later)
