"""A four-layer CNN with GMUs at a chosen depth, and as many parameters as the ordinary one."""

from collections.abc import Callable, Collection, Sequence
from itertools import pairwise

from torch import nn

from gmulab.errors import GmulabError
from gmulab.nn.control import NormalizedConv2d
from gmulab.nn.conv import GMUConv2d

LAYERS = (1, 2, 3, 4)
# From a layer's number, its inputs and its outputs, to the layer with its batch norm and activation.
Block = Callable[[int, int, int], list[nn.Module]]


def plain_cnn(input_shape: tuple[int, ...], classes: int, *, width: int = 16) -> nn.Module:
    """The baseline: 3x3 convolutions with `width` channels in the first layer, and twice as many in the others."""
    return _network(_channels(input_shape, width), classes, lambda _, inputs, outputs: _convolution(inputs, outputs))


def normalized_cnn(input_shape: tuple[int, ...], classes: int, *, width: int = 16) -> nn.Module:
    """The control: the baseline, with its first layer on normalised, dithered patches."""

    def block(layer: int, inputs: int, outputs: int) -> list[nn.Module]:
        return _convolution(inputs, outputs, NormalizedConv2d if layer == 1 else nn.Conv2d)

    return _network(_channels(input_shape, width), classes, block)


def gmu_cnn(
    input_shape: tuple[int, ...], classes: int, *, layers: Collection[int], width: int = 16, order: int = 3
) -> nn.Module:
    """The baseline with GMUs in `layers`, counted from 1. Those after the first are narrowed to match its size."""
    if not layers or not set(layers) <= set(LAYERS):
        raise GmulabError(f"layers must be some of {list(LAYERS)}, not {layers}.")

    def block(layer: int, inputs: int, outputs: int) -> list[nn.Module]:
        if layer not in layers:
            return _convolution(inputs, outputs)
        # Only pictures have the flat areas that dither is for, and without it a deep layer is much faster.
        units = GMUConv2d(inputs, outputs, 3, order, padding=1, dither=1e-4 if layer == 1 else 0)
        return [units, nn.BatchNorm2d(outputs), nn.Identity()]

    rows = [order if layer in layers else 1 for layer in LAYERS]
    channels = _narrowed(_channels(input_shape, width), rows, classes, [layer for layer in layers if layer > 1])
    return _network(channels, classes, block)


def _channels(input_shape: tuple[int, ...], width: int) -> list[int]:
    """The image's channels, and then each layer's."""
    if len(input_shape) != 3:
        raise GmulabError(f"this network takes images shaped (channels, height, width), not {input_shape}.")
    return [input_shape[0], width, 2 * width, 2 * width, 2 * width]


def _parameters(channels: Sequence[int], rows: Sequence[int], classes: int) -> int:
    """The size of `_network`, if each unit of a layer has that layer's number of `rows`."""
    blocks = sum((9 * k * inputs + 2) * outputs for k, (inputs, outputs) in zip(rows, pairwise(channels), strict=True))
    return blocks + (channels[-1] + 1) * classes


def _narrowed(channels: list[int], rows: Sequence[int], classes: int, layers: Sequence[int]) -> list[int]:
    """`channels`, less as many of those of `layers`, taken in turn, as brings the size closest to the baseline's."""
    budget = _parameters(channels, [1] * len(LAYERS), classes)
    candidates = [channels]
    while layers and max(channels[layer] for layer in layers) > 1:
        widest = max(layers, key=channels.__getitem__)
        channels = [count - (layer == widest) for layer, count in enumerate(channels)]
        candidates.append(channels)
    return min(candidates, key=lambda candidate: abs(_parameters(candidate, rows, classes) - budget))


def _convolution(inputs: int, outputs: int, kind: Callable[..., nn.Module] = nn.Conv2d) -> list[nn.Module]:
    return [kind(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def _network(channels: Sequence[int], classes: int, block: Block) -> nn.Module:
    modules: list[nn.Module] = []
    for layer, (inputs, outputs) in zip(LAYERS, pairwise(channels), strict=True):
        pool = nn.AdaptiveAvgPool2d(1) if layer == LAYERS[-1] else nn.MaxPool2d(2, ceil_mode=True)
        modules += [*block(layer, inputs, outputs), pool]
    return nn.Sequential(*modules, nn.Flatten(), nn.Linear(channels[-1], classes))
