"""What a network makes of one image."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from gmulab.training.batches import as_inputs


class Response(NamedTuple):
    """A network's `probabilities` (classes,), and the `maps` (units, H, W) of its first layer after batch norm."""

    probabilities: np.ndarray
    maps: np.ndarray


@torch.no_grad()
def respond(network: nn.Module, image: np.ndarray) -> Response:
    seen: list[Tensor] = []
    norm = next((layer for layer in network.modules() if isinstance(layer, nn.BatchNorm2d)), None)
    first = norm or next(layer for layer in network.modules() if list(layer.parameters(recurse=False)))
    # The ReLU that follows works in place.
    with first.register_forward_hook(lambda _, __, output: seen.append(output.clone())):
        scores = network(as_inputs(torch.tensor(image[None])))
    return Response(scores.softmax(1)[0].numpy(), seen[0][0].numpy())
