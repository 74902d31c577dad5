"""Small networks for data near a union of subspaces."""

import math

from torch import Tensor, nn


class Square(nn.Module):
    stacks_by = "features"

    def forward(self, x: Tensor) -> Tensor:
        return x.square()


def gaussian_mlp(input_shape: tuple[int, ...], classes: int, *, quadratic: bool, width: int = 128) -> nn.Module:
    """Two hidden layers with no biases and N(0, 1 / inputs) weights. `model[0]` and `model[1]` give their features."""
    inputs = math.prod(input_shape)
    first, second, last = (
        nn.Linear(*shape, bias=False) for shape in [(inputs, width), (width, width), (width, classes)]
    )
    for layer in (first, second, last):
        nn.init.normal_(layer.weight, std=layer.in_features**-0.5)
    activation = Square if quadratic else nn.ReLU
    return nn.Sequential(nn.Sequential(nn.Flatten(), first, activation()), nn.Sequential(second, activation()), last)
