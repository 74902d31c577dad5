"""The residual network for tables, and the parts that it shares with the GMU networks for tables."""

from typing import Any

import torch
from torch import Tensor, nn

from gmulab.errors import GmulabError


class DebiasedBatchNorm(nn.BatchNorm1d):
    """Batch norm whose running statistics owe nothing to their starting values of 0 and 1.

    GMU outputs vary so little that the initial variance would swamp theirs for a hundred steps, and a short run in a
    user's own loop would score at chance. Training is unchanged, and so is evaluation after a few hundred steps.
    """

    stacks_by = "features"
    running_mean: Tensor
    running_var: Tensor
    num_batches_tracked: Tensor
    momentum: float

    def on_calibrated(self) -> None:
        """The trainer has measured the statistics afresh, so no share of the starting values is left to take out."""
        self.num_batches_tracked.clamp_(min=10_000)

    def __setattr__(self, name: str, value: Any) -> None:
        # torch's `update_bn` also measures the statistics afresh. It sets the momentum to None while it does so and
        # restores it at the end, which is how we notice.
        if name == "momentum" and value is not None and getattr(self, name, value) is None:
            self.on_calibrated()
        super().__setattr__(name, value)

    def forward(self, input: Tensor) -> Tensor:
        if self.training:
            return super().forward(input)
        steps = self.num_batches_tracked
        start = torch.where(steps > 0, (1 - self.momentum) ** steps.to(self.running_var.dtype), 0)
        mean = self.running_mean / (1 - start)
        variance = (self.running_var - start).clamp_min(0) / (1 - start)
        return nn.functional.batch_norm(input, mean, variance, self.weight, self.bias, eps=self.eps)


class ResidualBlock(nn.Module):
    """Two linear layers with batch norm, around which the input is carried: (n, width) to (n, width)."""

    stacks_by = "features"

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(width, width, bias=False),
            DebiasedBatchNorm(width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width, bias=False),
            DebiasedBatchNorm(width),
        )

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.body(x)).relu_()


def tabular_resnet(input_shape: tuple[int, ...], classes: int, width: int = 530, dropout: float = 0.2) -> nn.Module:
    """The baseline. At width 530 it has about as many parameters as GMU-S."""
    first = nn.Linear(features(input_shape), width, bias=False)
    return nn.Sequential(first, DebiasedBatchNorm(width), nn.ReLU(inplace=True), *trunk(width, classes, dropout))


def trunk(width: int, classes: int, dropout: float) -> list[nn.Module]:
    return [ResidualBlock(width), ResidualBlock(width), nn.Dropout(dropout), nn.Linear(width, classes)]


def features(input_shape: tuple[int, ...]) -> int:
    if len(input_shape) != 1:
        raise GmulabError(f"a tabular network takes inputs shaped (features,), not {input_shape}")
    return input_shape[0]
