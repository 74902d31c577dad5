"""A network's outputs, and the predictions that they stand for."""

import numpy as np
import torch
from torch import nn

from gmulab.errors import GmulabError
from gmulab.training.batches import as_inputs, batch_slices, inference_batch_size, to_device


def predict(model: nn.Module, x: np.ndarray, device: torch.device, batch_size: int | None = None) -> np.ndarray:
    """The outputs (n, classes) of `model`, in whichever mode it is in, for every row of `x`."""
    batches = batch_slices(len(x), batch_size or inference_batch_size(x))
    with torch.no_grad():
        outputs = torch.cat([model(as_inputs(to_device(x[batch], device))) for batch in batches])
    if outputs.isnan().any():
        raise GmulabError("the model's outputs hold NaN, so they cannot be scored. Check the inputs for NaN.")
    return outputs.float().cpu().numpy()


def as_predictions(outputs: np.ndarray, regression: bool) -> np.ndarray:
    """`outputs` as the metrics take them, in float64: probabilities (n, classes), or values (n,)."""
    wide = torch.from_numpy(np.nan_to_num(outputs)).double()
    return (wide.squeeze(1) if regression else wide.softmax(1)).numpy()
