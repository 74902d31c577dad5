"""torchvision's residual networks, with the first block exchanged."""

from typing import Any

from torch import nn
from torchvision.models import get_model

from gmulab.models.first_layer import first_block, image_channels


def resnet(input_shape: tuple[int, ...], classes: int, *, depth: int, stride: int = 2, **first: Any) -> nn.Module:
    """ResNet-`depth`, untrained. `stride` is that of its 7x7 first layer."""
    model = get_model(f"resnet{depth}", num_classes=classes)
    block = first_block(image_channels(input_shape), 64, 7, stride=stride, padding=3, bias=False, **first)
    model.conv1, model.bn1, model.relu = block
    # Our convolutions are initialised as torchvision's is. A GMU or a user's layer keeps its own initial values.
    reference = first["unit"]["class"] if "unit" in first else "torch.nn:Conv2d"
    if reference.startswith(("torch.", "gmulab.")) and model.conv1.weight.ndim == 4:
        nn.init.kaiming_normal_(model.conv1.weight, mode="fan_out", nonlinearity="relu")
    return model
