"""Test-time adaptation of batch-norm statistics. It uses no labels and takes no gradient steps."""

from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import nn

from gmulab.data.context import Context
from gmulab.errors import GmulabError
from gmulab.training.batches import batch_slices, choose_device
from gmulab.training.metrics import accuracy
from gmulab.training.scoring import predict
from gmulab.training.settings import Selection
from gmulab.training.store import load_model


def evaluate_adapted(
    context: Context, *, selection: Selection, momentum: float, batch_size: int
) -> list[dict[str, Any]]:
    """The accuracy of the input "run" while it adapts to the "test" split of the input "data"."""
    data = context.dataset()
    device = choose_device(context.device)
    test = data.splits["test"]
    # Severities arrive in turn, as in the released files. Each is shuffled, since a test set may be sorted by class.
    blocks = np.arange(len(test)).reshape(data.details.get("severities", 1), -1)
    order = np.random.default_rng(0).permuted(blocks, axis=1).ravel()
    model = load_model(context.inputs["run"], selection, device)
    outputs = predict_adapting(model, test.x[order], device, momentum=momentum, batch_size=batch_size)
    return [{"metric": "accuracy_tta", "value": accuracy(test.y[order], outputs.argmax(1)), "selection": selection}]


def predict_adapting(
    model: nn.Module, x: np.ndarray, device: torch.device, *, momentum: float, batch_size: int
) -> np.ndarray:
    """The outputs (n, classes) of a copy of `model`, in which each batch updates the statistics and is then scored.

    `momentum` is the weight of the new batch, as in torch.
    """
    if len(x) < 2:
        raise GmulabError(f"adaptation needs at least 2 test images, and there are {len(x)}")
    model = deepcopy(model).eval()
    # Only the batch norms leave evaluation mode, so the dither stays fixed and dropout stays off.
    norms = nn.ModuleList(each for each in model.modules() if isinstance(each, nn.BatchNorm1d | nn.BatchNorm2d))
    for norm in norms:
        norm.momentum = momentum  # type: ignore[assignment]
    outputs = []
    for batch in batch_slices(len(x), batch_size):
        norms.train()
        predict(model, x[batch], device, batch_size + 1)
        norms.eval()
        outputs.append(predict(model, x[batch], device))
    return np.concatenate(outputs)
