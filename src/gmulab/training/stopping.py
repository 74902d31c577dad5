"""Choosing how long to train, on validation rows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from torch import nn

from gmulab.data.dataset import Split
from gmulab.training.loop import fit
from gmulab.training.settings import Training

# Training ends once this share of the epochs has passed without a lower validation loss.
PATIENCE = 0.25


def early_stopped(
    model: nn.Module, data: Split, training: Training, validation_loss: Callable[[nn.Module], float], **options: Any
) -> Training:
    """`training`, cut at the epoch with the lowest `validation_loss(model)`. This trains `model` to find that out.

    `options` go to `fit`.
    """
    patience = math.ceil(PATIENCE * training.epochs)

    def best(curve: list[dict[str, float]]) -> int:
        return 1 + int(np.argmin([row["validation_loss"] for row in curve]))

    history = fit(
        model,
        data,
        training,
        observe=lambda network, _: {"validation_loss": validation_loss(network)},
        stop=lambda curve: bool(curve) and len(curve) - best(curve) >= patience,
        **options,
    )
    return training.model_copy(update={"epochs": best(history.curve)})
