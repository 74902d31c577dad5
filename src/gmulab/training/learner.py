"""What one network takes with it through training: its optimiser and its history."""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn

from gmulab.errors import GmulabError
from gmulab.training.optimizer import Optimizer
from gmulab.training.settings import Training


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
            self.lowest_weights = snapshot(model)


class Learner:
    """`model`, with its optimiser and history. Once it has `diverged`, the rest of its stack trains on without it."""

    def __init__(self, model: nn.Module, training: Training) -> None:
        self.model = model
        self.training = training
        self.optimizer = Optimizer(model.parameters(), training)
        self.history = History()
        self.diverged = False

    def state(self) -> dict[str, Any]:
        return {
            "model": self.model.state_dict(),
            "optimizer": self.optimizer.state,
            "history": vars(self.history),
            "diverged": self.diverged,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimizer.restore(state["optimizer"])
        self.history = History(**state["history"])
        self.diverged = state.get("diverged", False)


def snapshot(model: nn.Module) -> dict[str, Tensor]:
    return {name: value.detach().clone() for name, value in model.state_dict().items()}
