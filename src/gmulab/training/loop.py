"""The training loop of every study."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from typing import Any

import torch
from torch import nn

from gmulab.data.dataset import Split
from gmulab.errors import GmulabError
from gmulab.seeds import derive_seed
from gmulab.training.batches import place
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.isolation import seeded, usual_modes, without_denormals
from gmulab.training.learner import History, Learner
from gmulab.training.progress import Progress
from gmulab.training.settings import Training
from gmulab.training.trainer import Augment, Loss, Trainer

Observe = Callable[[nn.Module, int], Mapping[str, float]]


def fit(model: nn.Module, data: Split, training: Training, **options: Any) -> History:
    """Train `model` in place, leaving it on its device with the last epoch's weights, in evaluation mode.

    `options` are those of `fit_together`.
    """
    (learner,) = fit_together([(model, training)], data, **options)
    return learner.history


def fit_together(
    runs: Sequence[tuple[nn.Module, Training]],
    data: Split,
    *,
    classes: int,
    seed: int,
    device: torch.device,
    loss: Loss | None = None,
    augment: Augment | None = None,
    observe: Observe | None = None,
    stop: Callable[[list[dict[str, float]]], bool] | None = None,
    checkpoint: Checkpoint | None = None,
    label: str | None = None,
) -> list[Learner]:
    """Train one network, or a stack of equal ones whose settings differ only in the learning rate.

    With no `classes` the task is regression. Batches and augmentation depend on `seed` alone, so models that share it
    see the same data. `augment(inputs, generator)` gets a generator on the device. With a `label`, progress is shown.

    `observe` and `stop` are meant for a single network, not for a stack. `observe(model, epoch)` adds columns to the
    curve after each epoch, counted from 1, and training ends early once `stop(curve)` is true.

    Batch norm is calibrated in all weights that are kept or observed. The caller's random state and torch settings are
    left as they were. It is an error if every network diverges.
    """
    if len(data) < 2:
        raise GmulabError(f"training needs at least 2 rows, and there are {len(data)}")
    with (
        usual_modes(device),
        seeded(device, derive_seed(seed, "noise")),
        without_denormals(),
        checkpoint.catching_signals() if checkpoint else nullcontext(),
    ):
        learners = [Learner(place(model, device), training) for model, training in runs]
        trainer = Trainer(learners, data, classes, seed, device, loss, augment)
        saved = checkpoint.load() if checkpoint else None
        if saved:
            trainer.restore(saved)
        epochs = trainer.training.epochs
        with closing(Progress(label, epochs, len(trainer.curve))) as progress:
            if trainer.curve or trainer.step:
                progress.say(f"resumed at epoch {len(trainer.curve) + 1}, step {trainer.step}")
            while len(trainer.curve) < epochs and not (stop and stop(trainer.curve)):
                rows = trainer.run_epoch(checkpoint)
                for learner, row in rows.items():
                    observed = _observed(trainer, learner.model, observe, int(row["epoch"])) if observe else {}
                    learner.history.add(row | observed, learner.model)
                progress.advance("loss " + ", ".join(f"{row['loss']:.4g}" for row in rows.values()))
        trainer.finish()
        trainer.save_if_due(checkpoint)
    return learners


def _observed(trainer: Trainer, model: nn.Module, observe: Observe, epoch: int) -> dict[str, float]:
    trainer.calibrate(model)
    with seeded(trainer.device, derive_seed(trainer.seed, "observe", epoch)):
        return {name: float(value) for name, value in observe(model, epoch).items()}
