"""The task that trains a network for as long as validation rows say is best."""

import math
from collections.abc import Mapping
from typing import Any

from torch import nn

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.seeds import derive_seed
from gmulab.training.batches import choose_device
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.metrics import mean_loss
from gmulab.training.regression import in_own_units
from gmulab.training.scoring import as_predictions, predict
from gmulab.training.settings import Training
from gmulab.training.stopping import fit_until_stalled
from gmulab.training.store import construct
from gmulab.training.targets import standardize
from gmulab.training.train import train

# A trial run, without the validation rows, finds the best number of epochs. It ends once the validation loss has not
# fallen for PATIENCE_STEPS steps. That wait is converted to epochs, and kept within the bounds PATIENCE_EPOCHS.
PATIENCE_STEPS = 200
PATIENCE_EPOCHS = (3, 40)
# An annealed learning rate needs this many times as many epochs as the trial's constant peak rate.
STRETCH = 1.5
# A network grows overconfident long before it stops learning, and calibration will undo that. So the outputs are
# multiplied by each of these scales, and the lowest of the resulting losses counts as the validation loss.
SCALES = tuple(2 ** (power / 2) for power in range(-6, 5))


def with_validation(context: Context) -> Dataset:
    """The input "data" with its validation rows apart, as a search for the learning rate needs them."""
    return context.dataset().with_validation()


def train_stopped(context: Context, *, model: Mapping[str, Any], training: Mapping[str, Any], seed: int) -> None:
    """Find the best length without the validation rows, and then train for that long with them."""
    settings = Training(**training)
    # An annealing schedule depends on the number of epochs, which is not yet known, so the trial stays at the peak
    # rate.
    anneals = settings.schedule in ("one_cycle", "cosine")
    trial = settings.model_copy(update={"schedule": "constant"}) if anneals else settings
    epochs = _best_epoch(context, model, trial, seed)
    if anneals:
        epochs = min(settings.epochs, max(PATIENCE_EPOCHS[0], math.ceil(STRETCH * epochs)))
    train(context, model=model, training={**training, "epochs": epochs}, seed=seed, hooks={})


def _best_epoch(context: Context, model: Mapping[str, Any], settings: Training, seed: int) -> int:
    data = with_validation(context)
    device = choose_device(context.device)
    inner = data.splits["train"]
    validation = data.splits["validation"]
    target = None
    if data.regression:
        scores, target = standardize(inner.y)
        inner = Split(inner.x, scores)

    def loss(network: nn.Module) -> float:
        outputs = predict(in_own_units(network, target), validation.x, device)
        scaled = (as_predictions(scale * outputs, data.regression) for scale in ([1] if data.regression else SCALES))
        return min(mean_loss(validation.y, predictions, settings.class_weights) for predictions in scaled)

    description = {**model, "input_shape": inner.input_shape, "classes": data.classes}
    network = construct(description, derive_seed(seed, "weights"))
    fewest, most = PATIENCE_EPOCHS
    patience = min(most, max(fewest, PATIENCE_STEPS * settings.batch_size / len(inner)))
    checkpoint = Checkpoint(context.folder / "checkpoint-stopping.pt", context.checkpoint_seconds)
    options = {"classes": data.classes, "seed": seed, "device": device, "checkpoint": checkpoint}
    return fit_until_stalled(network, inner, settings, loss, patience, **options)
