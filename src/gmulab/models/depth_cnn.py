"""The four-layer CNN of the study `depth`, whose blocks its variants exchange."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from torch import nn

from gmulab.errors import GmulabError

LAYERS = (1, 2, 3, 4)
# From a layer's number, its inputs and its outputs, to the layer with its batch norm and activation.
Block = Callable[[int, int, int], list[nn.Module]]


def plain_cnn(input_shape: tuple[int, ...], classes: int, *, width: int = 16) -> nn.Module:
    """The baseline: 3x3 convolutions with `width` channels in the first layer, and twice as many in the others."""
    return network(layer_widths(input_shape, width), classes, lambda _, inputs, outputs: convolution(inputs, outputs))


def layer_widths(input_shape: tuple[int, ...], width: int) -> list[int]:
    """The image's channels, and then each layer's."""
    if len(input_shape) != 3:
        raise GmulabError(f"this network takes images shaped (channels, height, width), not {input_shape}.")
    return [input_shape[0], width, 2 * width, 2 * width, 2 * width]


def convolution(inputs: int, outputs: int, kind: Callable[..., nn.Module] = nn.Conv2d) -> list[nn.Module]:
    return [kind(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def network(channels: Sequence[int], classes: int, block: Block) -> nn.Module:
    modules: list[nn.Module] = []
    for layer, (inputs, outputs) in zip(LAYERS, pairwise(channels), strict=True):
        pool = nn.AdaptiveAvgPool2d(1) if layer == LAYERS[-1] else nn.MaxPool2d(2, ceil_mode=True)
        modules += [*block(layer, inputs, outputs), pool]
    return nn.Sequential(*modules, nn.Flatten(), nn.Linear(channels[-1], classes))
