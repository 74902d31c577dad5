"""How a network is trained. Planning reads this module, so it does not import torch."""

import math
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from gmulab.strict import StrictModel

Selection = Literal["last_epoch", "lowest_loss"]
# The share of a one-cycle run in which the rate rises.
WARM_UP = 0.2


class Training(StrictModel):
    """The defaults are the GMU paper's. docs/configuration.md describes each key."""

    epochs: PositiveInt = 200
    batch_size: int = Field(default=200, ge=2)
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: PositiveFloat = 5e-4
    momentum: float = Field(default=0.9, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 0.0
    schedule: Literal["step", "exponential", "cosine", "milestones", "constant", "one_cycle"] = "step"
    half_life: PositiveFloat = 50
    final_rate: NonNegativeFloat = 0.0
    milestones: tuple[PositiveInt, ...] = ()
    class_weights: bool = False
    search: tuple[PositiveFloat, ...] = ()
    search_epochs: PositiveInt | None = None
    precision: Literal["float32", "bfloat16"] = "float32"
    compile: bool = False
    cuda_graph: bool = True

    def rate(self, epoch: int, share: float = 0.5) -> float:
        """The learning rate during `epoch`, counted from 0. Only "one_cycle" asks what `share` of it has passed."""
        match self.schedule:
            case "step":
                return self.learning_rate * 0.5 ** (epoch // self.half_life)
            case "exponential":
                return self.learning_rate * 0.5 ** (epoch / self.half_life)
            case "cosine":
                share = (1 + math.cos(math.pi * epoch / self.epochs)) / 2
                return self.final_rate + share * (self.learning_rate - self.final_rate)
            case "milestones":
                return self.learning_rate * 0.1 ** sum(epoch >= milestone for milestone in self.milestones)
            case "constant":
                return self.learning_rate
            case "one_cycle":
                progress = (epoch + share) / self.epochs
                return self.learning_rate * min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP))
