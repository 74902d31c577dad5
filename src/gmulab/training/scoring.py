"""Predictions and their scores."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from gmulab.errors import GmulabError
from gmulab.training.batches import as_inputs, batch_slices, to_device


def predict(model: nn.Module, x: np.ndarray, device: torch.device, batch_size: int | None = None) -> np.ndarray:
    """The outputs (n, classes) of `model`, in whichever mode it is in, for every row of `x`."""
    # Small batches of images keep their feature maps in the processor's cache.
    batches = batch_slices(len(x), batch_size or (1000 if x.ndim == 2 else 100))
    with torch.no_grad():
        outputs = torch.cat([model(as_inputs(to_device(x[batch], device))) for batch in batches])
    if outputs.isnan().any():
        raise GmulabError("the model's outputs hold NaN, so they cannot be scored. Check the inputs for NaN.")
    return outputs.float().cpu().numpy()


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(truth == predicted))


def balanced_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean recall over the classes in `truth`."""
    counts = np.bincount(truth)
    correct = np.bincount(truth, weights=truth == predicted)
    return float(np.mean(correct[counts > 0] / counts[counts > 0]))


METRICS: dict[str, Callable[[np.ndarray, np.ndarray], float]] = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
}
