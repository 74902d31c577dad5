"""The GMU paper's four-layer networks. `width` is the first layer's, and the later layers are twice as wide."""

from typing import Any

from torch import nn

from gmulab.errors import GmulabError, did_you_mean
from gmulab.models.first_layer import convolution_block, first_block, image_channels

POOLS = {"max": nn.MaxPool2d, "average": nn.AvgPool2d}


def cnn(
    input_shape: tuple[int, ...], classes: int, *, width: int = 64, pooling: str = "max", **first: Any
) -> nn.Module:
    """The network for MNIST and Fashion-MNIST. `pooling` is that of the first two stages.

    The last pooling is global, which is the paper's 4x4 on 28x28 images and lets any other size through.
    """
    if pooling not in POOLS:
        raise GmulabError(f'unknown pooling "{pooling}"{did_you_mean(pooling, POOLS)}')
    wide = 2 * width
    return nn.Sequential(
        *first_block(image_channels(input_shape, 4), width, 3, padding=1, **first),
        POOLS[pooling](2),
        *convolution_block(width, wide, 3, 1),
        POOLS[pooling](2),
        *convolution_block(wide, wide, 3, 1),
        nn.MaxPool2d(2, padding=1),
        *convolution_block(wide, wide, 3, 1),
        *_head(wide, classes, hidden=True),
    )


def norb_cnn(
    input_shape: tuple[int, ...], classes: int, *, width: int = 64, printed: bool = False, **first: Any
) -> nn.Module:
    """The network for 64x64 crops of smallNORB, as its authors coded it.

    `printed` gives the one that Table 16 counts instead, with a 5x5 second layer and a hidden dense layer.
    """
    wide = 2 * width
    return nn.Sequential(
        *first_block(image_channels(input_shape, 44 if printed else 40), width, 5, **first),
        nn.MaxPool2d(2),
        *convolution_block(width, wide, 5 if printed else 3, 0),
        nn.MaxPool2d(2),
        *convolution_block(wide, wide, 3, 0),
        nn.MaxPool2d(2),
        *convolution_block(wide, wide, 3, 0),
        *_head(wide, classes, hidden=printed),
    )


def _head(width: int, classes: int, *, hidden: bool) -> list[nn.Module]:
    dense = [nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU(inplace=True)] if hidden else []
    return [nn.AdaptiveMaxPool2d(1), nn.Flatten(), *dense, nn.Linear(width, classes)]
