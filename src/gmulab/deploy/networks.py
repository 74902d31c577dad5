"""A fitted model as a torch module. Linear models and trees predict without this, since torch is slow to import."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from gmulab.deploy.fitted import WITH_HEAD
from gmulab.errors import GmulabError
from gmulab.migrations import current_model
from gmulab.models.catalogue import catalogue
from gmulab.training.arrays import Arrays
from gmulab.training.batches import choose_device, place
from gmulab.training.probabilities import Calibration
from gmulab.training.scoring import predict
from gmulab.training.store import construct
from gmulab.training.weights import as_tensors


def rebuilt(description: Mapping[str, Any], weights: Arrays) -> nn.Module:
    """The network of a model.json, on the CPU and in evaluation mode."""
    description = current_model(description)
    _check_declared(description)
    network = construct(description)
    try:
        network.load_state_dict(as_tensors(weights))
    except RuntimeError as error:
        raise GmulabError(
            f"the stored weights do not fit the network that {description['builder']} now builds. "
            "Undo the edit to it, or run the comparison again."
        ) from error
    return place(network, "cpu").eval()


def outputs_of(network: nn.Module, x: np.ndarray, device: str) -> np.ndarray:
    chosen = choose_device(device)
    return predict(place(network, chosen), x, chosen)


def calibrated(network: nn.Module, calibration: Calibration, classes: int) -> nn.Module:
    """`network` with a last layer after which a softmax gives the calibrated probabilities."""
    last = nn.utils.skip_init(nn.Linear, classes, classes).requires_grad_(False)
    last.weight.copy_(calibration.scale * torch.eye(classes))
    last.bias.copy_(torch.tensor(calibration.shift))
    return nn.Sequential(network, last).eval()


def _check_declared(description: Mapping[str, Any]) -> None:
    """Refuse a builder or layer that is not in the catalogue, so that a model file cannot call arbitrary code."""
    if description["builder"] == WITH_HEAD:
        _check_declared(description["options"]["head"])
        return
    known = {model.builder for model in catalogue().models.values()}
    known |= {layer.reference for layer in catalogue().layers.values()}
    references = [description["builder"]]
    unit = description["options"].get("unit")
    if isinstance(unit, dict):
        references.append(unit.get("class"))
    for reference in references:
        if reference not in known:
            raise GmulabError(
                f"the model is built by {reference!r}, which is not in this gmulab's catalogue. If it is yours, "
                "run this in the project whose config/config.yaml declares it."
            )
