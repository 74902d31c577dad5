"""A four-layer CNN with GMUs at a chosen depth, and as many parameters as the ordinary one."""

from collections.abc import Collection, Sequence
from itertools import pairwise

from torch import nn

from gmulab.errors import GmulabError
from gmulab.models.depth_cnn import LAYERS, convolution, layer_widths, network
from gmulab.nn.conv import GMUConv2d


def gmu_cnn(
    input_shape: tuple[int, ...], classes: int, *, layers: Collection[int], width: int = 16, order: int = 3
) -> nn.Module:
    """The baseline CNN with GMUs in `layers`, counted from 1.

    GMU layers other than layer 1 are narrowed, so that the network has about as many parameters as the baseline.
    """
    if not layers or not set(layers) <= set(LAYERS):
        raise GmulabError(f"layers must be some of {list(LAYERS)}, not {layers}.")

    def block(layer: int, inputs: int, outputs: int) -> list[nn.Module]:
        if layer not in layers:
            return convolution(inputs, outputs)
        # Only pictures have the flat areas that dither is for, and without it a deep layer is much faster.
        units = GMUConv2d(inputs, outputs, 3, order, padding=1, dither=1e-4 if layer == 1 else 0)
        return [units, nn.BatchNorm2d(outputs), nn.Identity()]

    rows = [order if layer in layers else 1 for layer in LAYERS]
    channels = _narrowed(layer_widths(input_shape, width), rows, classes, [layer for layer in layers if layer > 1])
    return network(channels, classes, block)


def _parameters(channels: Sequence[int], rows: Sequence[int], classes: int) -> int:
    """The size of `network`, if each unit of a layer has that layer's number of `rows`."""
    blocks = sum((9 * k * inputs + 2) * outputs for k, (inputs, outputs) in zip(rows, pairwise(channels), strict=True))
    return blocks + (channels[-1] + 1) * classes


def _narrowed(channels: list[int], rows: Sequence[int], classes: int, layers: Sequence[int]) -> list[int]:
    """`channels`, with `layers` narrowed until the number of parameters is as close as it gets to the baseline's.

    Each step removes one channel from the widest of `layers`.
    """
    budget = _parameters(channels, [1] * len(LAYERS), classes)
    candidates = [channels]
    while layers and max(channels[layer] for layer in layers) > 1:
        widest = max(layers, key=channels.__getitem__)
        channels = [count - (layer == widest) for layer, count in enumerate(channels)]
        candidates.append(channels)
    return min(candidates, key=lambda candidate: abs(_parameters(candidate, rows, classes) - budget))
