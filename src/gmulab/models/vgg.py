"""VGG-16 with batch norm and one dense layer, as is usual for CIFAR-10."""

from typing import Any

from torch import nn

from gmulab.models.first_layer import convolution_block, first_block, image_channels

# The layers of each stage after the network's first, in multiples of that layer's width.
STAGES = ((1,), (2, 2), (4, 4, 4), (8, 8, 8), (8, 8, 8))


def vgg16(input_shape: tuple[int, ...], classes: int, *, width: int = 64, **first: Any) -> nn.Module:
    layers = list(first_block(image_channels(input_shape), width, 3, padding=1, **first))
    channels = width
    for stage in STAGES:
        for multiple in stage:
            layers += convolution_block(channels, multiple * width, 3, 1)
            channels = multiple * width
        # Rounding up changes nothing at 32x32, and keeps smaller images from vanishing.
        layers.append(nn.MaxPool2d(2, ceil_mode=True))
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))
