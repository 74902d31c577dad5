"""A network learns a standardised target, and is given a last layer that restores the target's own units."""

from collections.abc import Mapping

from torch import Tensor, nn


class Unstandardize(nn.Module):
    """From standard scores (n, 1) to the target's own units."""

    def __init__(self, mean: float, deviation: float) -> None:
        super().__init__()
        self.mean = float(mean)
        self.deviation = float(deviation)

    def forward(self, scores: Tensor) -> Tensor:
        return scores * self.deviation + self.mean

    def extra_repr(self) -> str:
        return f"mean={self.mean:g}, deviation={self.deviation:g}"


def in_own_units(network: nn.Module, target: Mapping[str, float] | None) -> nn.Module:
    """`network`, followed by the layer that undoes `standardize`. A classifier has no `target`, and needs none."""
    return nn.Sequential(network, Unstandardize(**target)).train(network.training) if target else network


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    """The loss of `outputs` (n, 1) against `targets` (n,)."""
    return nn.functional.mse_loss(outputs.squeeze(1), targets)
