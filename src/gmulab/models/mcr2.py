"""The encoders that MCR² trains."""

from torch import nn
from torchvision.models.resnet import BasicBlock

from gmulab.errors import GmulabError
from gmulab.models.unit_norm import UnitNorm


def mcr2_resnet18(input_shape: tuple[int, ...], classes: int, *, width: int = 64, features: int = 128) -> nn.Module:
    """ResNet-18 for small images, from (n, C, H, W) to unit-norm features (n, `features`) whatever the `classes`.

    It starts with a 3x3 convolution of `width` channels and no pooling, and ends with a two-layer head.
    """
    if len(input_shape) != 3:
        raise GmulabError(f"mcr2_resnet18 takes images shaped (channels, height, width), not {input_shape}.")
    layers = [nn.Conv2d(input_shape[0], width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU()]
    layers += [BasicBlock(width, width), BasicBlock(width, width)]
    for _ in range(3):
        # This is a 1x1 convolution of stride 2, split into subsampling and convolving. The backward pass of the single
        # strided layer crashes torch on processors that have only AVX2, if it has under 8 channels in the channels-last
        # layout.
        project = nn.AvgPool2d(1, stride=2), nn.Conv2d(width, 2 * width, 1, bias=False)
        shortcut = nn.Sequential(*project, nn.BatchNorm2d(2 * width))
        layers += [BasicBlock(width, 2 * width, stride=2, downsample=shortcut), BasicBlock(2 * width, 2 * width)]
        width *= 2
    head = [nn.Linear(width, width, bias=False), nn.BatchNorm1d(width), nn.ReLU(), nn.Linear(width, features)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), *head, UnitNorm())


def mcr2_cnn(input_shape: tuple[int, ...], classes: int, *, width: int = 24, features: int = 128) -> nn.Module:
    """Three convolutions and a head like `mcr2_resnet18`'s. A CPU can train it on all of CIFAR-10 in minutes."""
    if len(input_shape) != 3 or min(input_shape[1:]) < 8:
        raise GmulabError(
            f"mcr2_cnn takes images shaped (channels, height, width), 8 or more a side, not {input_shape}."
        )
    layers: list[nn.Module] = []
    channels = input_shape[0]
    for filters in (width, 2 * width, 4 * width):
        layers += [nn.Conv2d(channels, filters, 3, padding=1, bias=False), nn.MaxPool2d(2)]
        layers += [nn.BatchNorm2d(filters), nn.ReLU()]
        channels = filters
    inputs = channels * (input_shape[1] // 8) * (input_shape[2] // 8)
    hidden = 4 * features
    head = [nn.Linear(inputs, hidden, bias=False), nn.BatchNorm1d(hidden), nn.ReLU(), nn.Linear(hidden, features)]
    return nn.Sequential(*layers, nn.Flatten(), *head, UnitNorm())
