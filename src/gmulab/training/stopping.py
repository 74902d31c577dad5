"""Choosing how long to train, on validation rows."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch import nn

from gmulab.data.dataset import Split
from gmulab.training.loop import fit
from gmulab.training.settings import Training

# Training ends once this share of the epochs has passed without a lower validation loss.
PATIENCE = 0.25
ValidationLoss = Callable[[nn.Module], float]


def best_epoch(losses: Sequence[float]) -> int:
    """The first epoch with the lowest of the `losses`, counted from 1."""
    return 1 + int(np.argmin(losses))


def fit_until_stalled(
    model: nn.Module, data: Split, training: Training, validation_loss: ValidationLoss, patience: float, **options: Any
) -> int:
    """Train `model` until `patience` epochs have not lowered `validation_loss(model)`, and return the best epoch.

    `options` go to `fit`.
    """

    def observe(network: nn.Module, epoch: int) -> dict[str, float]:
        return {"validation_loss": validation_loss(network)}

    # The losses are read from the curve, since a checkpoint restores that.
    def best_of(curve: list[dict[str, float]]) -> int:
        return best_epoch([row["validation_loss"] for row in curve])

    def stalled(curve: list[dict[str, float]]) -> bool:
        return bool(curve) and len(curve) - best_of(curve) >= patience

    history = fit(model, data, training, observe=observe, stop=stalled, **options)
    return best_of(history.curve)


def early_stopped(
    model: nn.Module, data: Split, training: Training, validation_loss: ValidationLoss, **options: Any
) -> Training:
    """`training`, with `epochs` set to the epoch of the lowest `validation_loss(model)`. Finding it trains `model`."""
    patience = math.ceil(PATIENCE * training.epochs)
    epochs = fit_until_stalled(model, data, training, validation_loss, patience, **options)
    return training.model_copy(update={"epochs": epochs})
