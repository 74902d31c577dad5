"""The task that trains a network for as long as validation rows say is best."""

from collections.abc import Mapping
from typing import Any

from torch import nn

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.seeds import derive_seed
from gmulab.training.batches import choose_device
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.metrics import mean_loss
from gmulab.training.regression import in_own_units, standardize
from gmulab.training.scoring import as_predictions, predict
from gmulab.training.settings import Training
from gmulab.training.stopping import early_stopped
from gmulab.training.store import construct
from gmulab.training.train import train


def with_validation(context: Context) -> Dataset:
    """The input "data" with its validation rows apart, as a search for the learning rate needs them."""
    return context.dataset().with_validation()


def train_stopped(context: Context, *, model: Mapping[str, Any], training: Mapping[str, Any], seed: int) -> None:
    """Find the best epoch without the validation rows, and then train to that epoch with them."""
    data = with_validation(context)
    settings = Training(**training)
    device = choose_device(context.device)
    inner = data.splits["train"]
    validation = data.splits["validation"]
    target = None
    if data.regression:
        scores, target = standardize(inner.y)
        inner = Split(inner.x, scores)

    def loss(network: nn.Module) -> float:
        outputs = predict(in_own_units(network, target), validation.x, device)
        return mean_loss(validation.y, as_predictions(outputs, data.regression), settings.class_weights)

    description = {**model, "input_shape": inner.input_shape, "classes": data.classes}
    trial = construct(description, derive_seed(seed, "weights"))
    checkpoint = Checkpoint(context.folder / "checkpoint-stopping.pt", context.checkpoint_seconds)
    best = early_stopped(
        trial, inner, settings, loss, classes=data.classes, seed=seed, device=device, checkpoint=checkpoint
    )
    train(context, model=model, training=best.model_dump(mode="json"), seed=seed, hooks={})
