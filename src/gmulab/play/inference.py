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
    seen: list[np.ndarray] = []

    def keep(layer: nn.Module, inputs: object, output: object) -> None:
        if isinstance(output, Tensor):
            # We copy the output, because the ReLU that follows changes it in place.
            seen.append(output[0].clone().numpy())

    with _first_layer(network).register_forward_hook(keep):
        scores = network(as_inputs(torch.tensor(image[None])))
    # A user's model may use that layer's weights without calling it, or have it return several tensors.
    maps = seen[0] if seen else np.empty((0, *image.shape[:2]))
    return Response(scores.softmax(1)[0].numpy(), maps)


def _first_layer(network: nn.Module) -> nn.Module:
    """The batch norm that follows the first layer or, if there is none, the first layer that has weights."""
    norms = [name for name, layer in network.named_modules() if isinstance(layer, nn.BatchNorm2d)]
    if not norms:
        return next(layer for layer in network.modules() if list(layer.parameters(recurse=False)))
    # A user's layer may hold a batch norm of its own, which is nested more deeply than the network's.
    return network.get_submodule(min(norms, key=lambda name: name.count(".")))
