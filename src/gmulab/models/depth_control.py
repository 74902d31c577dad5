"""The control of the study `depth`."""

from torch import nn

from gmulab.models.depth_cnn import convolution, layer_widths, network
from gmulab.nn.control import NormalizedConv2d


def normalized_cnn(input_shape: tuple[int, ...], classes: int, *, width: int = 16) -> nn.Module:
    """The control: the baseline, with its first layer on normalised, dithered patches."""

    def block(layer: int, inputs: int, outputs: int) -> list[nn.Module]:
        return convolution(inputs, outputs, NormalizedConv2d if layer == 1 else nn.Conv2d)

    return network(layer_widths(input_shape, width), classes, block)
