"""Steps, epochs and checkpoints, for one network or a stack. `gmulab.training.loop` has the functions to call."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from gmulab.data.dataset import Split
from gmulab.migrations import rows_done
from gmulab.seeds import derive_seed
from gmulab.training.batches import as_inputs, even_slices, inference_batch_size, to_device, widest_float
from gmulab.training.calibration import CALIBRATION_ROWS, calibrate
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.isolation import seeded
from gmulab.training.learner import DivergedError, Learner, snapshot
from gmulab.training.linear import faster, large_layers
from gmulab.training.regression import squared_error
from gmulab.training.replay import Replay
from gmulab.training.settings import Training
from gmulab.training.stack import Stack

Loss = Callable[[Tensor, Tensor], Tensor]
Augment = Callable[[Tensor, torch.Generator], Tensor]


def backward_pass(model: nn.Module, loss: Loss, training: Training, device: torch.device) -> Loss:
    """A function of a batch's inputs and labels that gives `model` its gradients, and returns the loss."""
    forward = torch.compile(model) if training.compile else model
    large = [] if training.compile else large_layers(model, training.batch_size)

    def backward(inputs: Tensor, labels: Tensor) -> Tensor:
        # Autocast empties its cache of cast weights only when the outermost block ends. Inside a caller's block, even a
        # disabled one, every step would reuse the first step's weights. So we turn the cache off.
        casting = torch.autocast(device.type, torch.bfloat16, training.precision == "bfloat16", cache_enabled=False)
        with casting, faster(large):
            outputs = forward(inputs)
        value = loss(outputs.float(), labels)
        # A stack has a loss for each member.
        value.backward(torch.ones_like(value) if isinstance(model, Stack) else None)
        return value.detach()

    replayed = training.cuda_graph and device.type == "cuda"
    return Replay(backward, device, model.parameters()) if replayed else backward


def balanced_class_weights(y: Tensor, classes: int) -> Tensor:
    """Weights (classes,) under which every class present in `y` counts equally."""
    counts = torch.bincount(y, minlength=classes).float()
    return torch.where(counts > 0, len(y) / ((counts > 0).sum() * counts), 0.0)


class Trainer:
    """Everything that a step needs, and that a resumed run must get back. Several `learners` are trained as a stack."""

    def __init__(
        self,
        learners: Sequence[Learner],
        data: Split,
        classes: int,
        seed: int,
        device: torch.device,
        loss: Loss | None = None,
        augment: Augment | None = None,
    ) -> None:
        self.learners = learners
        self.training = learners[0].training
        self.seed = seed
        self.device = device
        self.augment = augment
        self.x = to_device(data.x, device)
        self.y = to_device(data.y, device)
        if loss is None and classes:
            loss = nn.CrossEntropyLoss(balanced_class_weights(self.y, classes) if self.training.class_weights else None)
        loss = loss or squared_error
        self.network = learners[0].model
        self.network.zero_grad()
        if len(learners) > 1:
            self.network = Stack([learner.model for learner in learners])
            loss = _for_each_member(loss, len(learners))
        self.backward = backward_pass(self.network, loss, self.training, device)
        self.generator = torch.Generator(device)
        # How far the current epoch has come.
        self.step = 0
        self.rows_done = 0
        # Summed on the device, so that a step never waits for a GPU.
        self.total_loss = torch.zeros(len(learners), dtype=widest_float(device), device=device)

    @property
    def active(self) -> list[Learner]:
        return [learner for learner in self.learners if not learner.diverged]

    @property
    def curve(self) -> list[dict[str, float]]:
        """The training curve of the first learner that has not diverged."""
        return self.active[0].history.curve

    def run_epoch(self, checkpoint: Checkpoint | None) -> dict[Learner, dict[str, float]]:
        """Take the current epoch's remaining steps, and return each active learner's row of its curve."""
        epoch = len(self.curve)
        order = self._shuffled("order", epoch)
        self.network.train()
        batches = even_slices(len(order), self.training.batch_size)
        for batch in batches[self.step :]:
            self._take_step(order[batch], epoch, share=(self.step + 0.5) / len(batches))
            self.save_if_due(checkpoint)
        totals = self._finite_totals()
        for learner in self.active:
            if learner not in totals:
                learner.diverged = True
                # Non-finite weights would make the whole stack's GMU layer fall back to slow float64. So the diverged
                # member gets a copy of a healthy member's weights.
                learner.model.load_state_dict(next(iter(totals)).model.state_dict())
        rows = {
            learner: {"epoch": epoch + 1, "loss": total / self.rows_done, "learning_rate": learner.training.rate(epoch)}
            for learner, total in totals.items()
        }
        self.step = 0
        self.rows_done = 0
        self.total_loss.zero_()
        return rows

    def calibrate(self, model: nn.Module) -> None:
        """Measure `model`'s batch-norm statistics, always on the same inputs, so that they depend only on weights."""
        rows = self._shuffled("calibration")[:CALIBRATION_ROWS]
        batches = even_slices(len(rows), inference_batch_size(self.x))
        with seeded(self.device, derive_seed(self.seed, "calibration noise")):
            calibrate(model, (self._inputs(rows[batch], "calibration", batch.start) for batch in batches))
        # The last update comes after the last loss, so no loss has checked it.
        statistics = [buffer for name, buffer in model.named_buffers() if name.endswith("running_var")]
        if not all(torch.isfinite(values.sum()) for values in (*model.parameters(), *statistics)):
            raise DivergedError("the weights or their statistics are not finite. Try a lower learning_rate.")

    def finish(self) -> None:
        """Calibrate each learner's lowest-loss and last-epoch weights, and leave the last epoch's in its model."""
        if isinstance(self.network, Stack):
            self.network.release()
        for learner in self.active:
            try:
                self._finish(learner)
            except DivergedError:
                learner.diverged = True
                if not self.active:
                    raise

    def _finish(self, learner: Learner) -> None:
        model = learner.model
        history = learner.history
        self.calibrate(model)
        last = snapshot(model)
        if history.lowest_epoch != len(history.curve):
            model.load_state_dict(history.lowest_weights)
            self.calibrate(model)
        history.lowest_weights = snapshot(model)
        model.load_state_dict(last)

    def save_if_due(self, checkpoint: Checkpoint | None) -> None:
        if checkpoint and checkpoint.due():
            self._finite_totals()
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

    def _take_step(self, rows: Tensor, epoch: int, share: float) -> None:
        loss = self.backward(self._inputs(rows, epoch, self.step), self.y[rows])
        if isinstance(self.network, Stack):
            self.network.hand_out_gradients()
        for learner in self.active:
            learner.optimizer.step(learner.training.rate(epoch, share))
        self.total_loss.add_(loss, alpha=len(rows))
        self.step += 1
        self.rows_done += len(rows)

    def _finite_totals(self) -> dict[Learner, float]:
        """The epoch's loss so far, for each active learner whose loss is finite. It is an error if there is none."""
        totals = dict(zip(self.learners, self.total_loss.tolist(), strict=True))
        finite = {learner: totals[learner] for learner in self.active if math.isfinite(totals[learner])}
        if not finite:
            raise DivergedError(
                f"the loss is not finite ({totals[self.active[0]]}) in epoch {len(self.curve) + 1}. "
                "Check the inputs for NaN or huge values, or try a lower learning_rate."
            )
        return finite

    def _state(self) -> dict[str, Any]:
        first, *others = (learner.state() for learner in self.learners)
        return {
            **first,
            "others": others,
            "step": self.step,
            "rows_done": self.rows_done,
            "total_loss": self.total_loss,
            "cpu_random": torch.get_rng_state(),
            "cuda_random": torch.cuda.get_rng_state(self.device) if self.device.type == "cuda" else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        for learner, saved in zip(self.learners, [state, *state.get("others", [])], strict=True):
            learner.restore(saved)
        self.step = state["step"]
        self.rows_done = rows_done(state, self.training.batch_size, len(self.y))
        self.total_loss.copy_(state["total_loss"])
        torch.set_rng_state(state["cpu_random"])
        if self.device.type == "cuda" and state["cuda_random"] is not None:
            torch.cuda.set_rng_state(state["cuda_random"], self.device)


def _for_each_member(loss: Loss, members: int) -> Loss:
    def losses(outputs: Tensor, labels: Tensor) -> Tensor:
        return torch.stack([loss(own, labels) for own in outputs.chunk(members, 1)])

    return losses
