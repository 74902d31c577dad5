"""The training loop of every study."""

import math
from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from gmulab.data.dataset import Split
from gmulab.errors import GmulabError
from gmulab.migrations import rows_done
from gmulab.seeds import derive_seed
from gmulab.training.batches import as_inputs, even_slices, inference_batch_size, place, to_device, widest_float
from gmulab.training.calibration import CALIBRATION_ROWS, calibrate
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.isolation import seeded, usual_modes, without_denormals
from gmulab.training.optimizer import Optimizer
from gmulab.training.progress import Progress
from gmulab.training.regression import squared_error
from gmulab.training.replay import Replay
from gmulab.training.settings import Training

Loss = Callable[[Tensor, Tensor], Tensor]
Augment = Callable[[Tensor, torch.Generator], Tensor]
Observe = Callable[[nn.Module, int], Mapping[str, float]]


class DivergedError(GmulabError):
    """The loss or the weights stopped being finite."""


@dataclass
class History:
    """One row of `curve` per finished epoch, and the weights after the epoch with the lowest training loss."""

    curve: list[dict[str, float]] = field(default_factory=list)
    lowest_epoch: int = 0
    lowest_weights: dict[str, Tensor] = field(default_factory=dict)

    def add(self, row: dict[str, float], model: nn.Module) -> None:
        self.curve.append(row)
        if not self.lowest_epoch or row["loss"] < self.curve[self.lowest_epoch - 1]["loss"]:
            self.lowest_epoch = len(self.curve)
            self.lowest_weights = _snapshot(model)


def fit(
    model: nn.Module,
    data: Split,
    training: Training,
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
) -> History:
    """Train `model` in place, leaving it on `device` with the last epoch's weights, in evaluation mode.

    With no `classes` the task is regression. Batches and augmentation depend on `seed` alone, so models that share it
    see the same data. `augment(inputs, generator)` gets a generator on the device. `observe(model, epoch)` adds
    columns to the curve after each epoch, counted from 1, and training ends early once `stop(curve)` is true. With a
    `label`, progress is shown.

    Batch norm is calibrated in all weights that are kept or observed. The caller's random state and torch settings
    are left as they were.
    """
    if len(data) < 2:
        raise GmulabError(f"training needs at least 2 rows, and there are {len(data)}")
    with (
        usual_modes(device),
        seeded(device, derive_seed(seed, "noise")),
        without_denormals(),
        checkpoint.catching_signals() if checkpoint else nullcontext(),
    ):
        trainer = _Trainer(place(model, device), data, training, classes, seed, device, loss, augment)
        if checkpoint and (saved := checkpoint.load()):
            trainer.restore(saved)
        history = trainer.history
        with closing(Progress(label, training.epochs, len(history.curve))) as progress:
            if history.curve or trainer.step:
                progress.say(f"resumed at epoch {len(history.curve) + 1}, step {trainer.step}")
            while len(history.curve) < training.epochs and not (stop and stop(history.curve)):
                row = trainer.run_epoch(checkpoint)
                if observe:
                    trainer.calibrate()
                    with seeded(device, derive_seed(seed, "observe", row["epoch"])):
                        row |= {name: float(value) for name, value in observe(model, int(row["epoch"])).items()}
                history.add(row, model)
                progress.advance(f"loss {row['loss']:.4g}")
        trainer.finish()
        trainer.save_if_due(checkpoint)
    return history


def backward_pass(model: nn.Module, loss: Loss, training: Training, device: torch.device) -> Loss:
    """A function of a batch's inputs and labels that gives `model` its gradients, and returns the loss."""
    forward = torch.compile(model) if training.compile else model

    def backward(inputs: Tensor, labels: Tensor) -> Tensor:
        # Inside another autocast block, even a disabled one, the cache would keep the first step's weights for ever.
        with torch.autocast(device.type, torch.bfloat16, training.precision == "bfloat16", cache_enabled=False):
            outputs = forward(inputs)
        value = loss(outputs.float(), labels)
        value.backward()
        return value.detach()

    replayed = training.cuda_graph and device.type == "cuda"
    return Replay(backward, device, model.parameters()) if replayed else backward


def balanced_class_weights(y: Tensor, classes: int) -> Tensor:
    """Weights (classes,) under which every class present in `y` counts equally."""
    counts = torch.bincount(y, minlength=classes).float()
    return torch.where(counts > 0, len(y) / ((counts > 0).sum() * counts), 0.0)


def _snapshot(model: nn.Module) -> dict[str, Tensor]:
    return {name: value.detach().clone() for name, value in model.state_dict().items()}


class _Trainer:
    """Everything that a step needs, and that a resumed run must get back."""

    def __init__(
        self,
        model: nn.Module,
        data: Split,
        training: Training,
        classes: int,
        seed: int,
        device: torch.device,
        loss: Loss | None,
        augment: Augment | None,
    ) -> None:
        self.model, self.training, self.seed, self.device, self.augment = model, training, seed, device, augment
        self.x, self.y = to_device(data.x, device), to_device(data.y, device)
        if loss is None and classes:
            loss = nn.CrossEntropyLoss(balanced_class_weights(self.y, classes) if training.class_weights else None)
        self.backward = backward_pass(model, loss or squared_error, training, device)
        model.zero_grad()
        self.optimizer = Optimizer(model.parameters(), training)
        self.generator = torch.Generator(device)
        self.history = History()
        # How far the current epoch has come.
        self.step = self.rows_done = 0
        # Summed on the device, so that a step never waits for a GPU.
        self.total_loss = torch.zeros((), dtype=widest_float(device), device=device)

    def run_epoch(self, checkpoint: Checkpoint | None) -> dict[str, float]:
        """Take the current epoch's remaining steps, and return its row of the curve."""
        epoch = len(self.history.curve)
        order = self._shuffled("order", epoch)
        self.model.train()
        batches = even_slices(len(order), self.training.batch_size)
        for batch in batches[self.step :]:
            self._take_step(order[batch], epoch, self.training.rate(epoch, (self.step + 0.5) / len(batches)))
            self.save_if_due(checkpoint)
        loss = self._finite_total() / self.rows_done
        self.step = self.rows_done = 0
        self.total_loss.zero_()
        return {"epoch": epoch + 1, "loss": loss, "learning_rate": self.training.rate(epoch)}

    def calibrate(self) -> None:
        """Always on the same inputs, so that the statistics depend on the weights alone."""
        rows = self._shuffled("calibration")[:CALIBRATION_ROWS]
        batches = even_slices(len(rows), inference_batch_size(self.x))
        with seeded(self.device, derive_seed(self.seed, "calibration noise")):
            calibrate(self.model, (self._inputs(rows[batch], "calibration", batch.start) for batch in batches))
        # The last update comes after the last loss, so no loss has vouched for it.
        statistics = [buffer for name, buffer in self.model.named_buffers() if name.endswith("running_var")]
        if not all(torch.isfinite(values.sum()) for values in (*self.model.parameters(), *statistics)):
            raise DivergedError("the weights or their statistics are not finite. Try a lower learning_rate.")

    def finish(self) -> None:
        """Calibrate both sets of kept weights, and leave the last epoch's in the model."""
        self.calibrate()
        last = _snapshot(self.model)
        if self.history.lowest_epoch != len(self.history.curve):
            self.model.load_state_dict(self.history.lowest_weights)
            self.calibrate()
        self.history.lowest_weights = _snapshot(self.model)
        self.model.load_state_dict(last)

    def save_if_due(self, checkpoint: Checkpoint | None) -> None:
        if checkpoint and checkpoint.due():
            self._finite_total()
            checkpoint.save(self._state())

    def _shuffled(self, *names: str | int) -> Tensor:
        shuffler = torch.Generator().manual_seed(derive_seed(self.seed, *names))
        return torch.randperm(len(self.y), generator=shuffler).to(self.device)

    def _inputs(self, rows: Tensor, *names: str | int) -> Tensor:
        inputs = as_inputs(self.x.index_select(0, rows))
        if self.augment:
            self.generator.manual_seed(derive_seed(self.seed, "augment", *names))
            inputs = self.augment(inputs, self.generator)
        return inputs

    def _take_step(self, rows: Tensor, epoch: int, rate: float) -> None:
        loss = self.backward(self._inputs(rows, epoch, self.step), self.y[rows])
        self.optimizer.step(rate)
        self.total_loss.add_(loss, alpha=len(rows))
        self.step += 1
        self.rows_done += len(rows)

    def _finite_total(self) -> float:
        total = self.total_loss.item()
        if not math.isfinite(total):
            raise DivergedError(
                f"the loss is not finite ({total}) in epoch {len(self.history.curve) + 1}. "
                "Check the inputs for NaN or huge values, or try a lower learning_rate."
            )
        return total

    def _state(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.state,
            "history": vars(self.history),
            "step": self.step,
            "rows_done": self.rows_done,
            "total_loss": self.total_loss,
            "cpu_random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state(self.device) if self.device.type == "cuda" else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimizer.restore(state["optimizer"])
        self.history = History(**state["history"])
        self.step = state["step"]
        self.rows_done = rows_done(state, self.training.batch_size, len(self.y))
        self.total_loss.copy_(state["total_loss"])
        torch.set_rng_state(state["cpu_random"])
        if self.device.type == "cuda" and state["cuda_random"] is not None:
            torch.cuda.set_rng_state(state["cuda_random"], self.device)
