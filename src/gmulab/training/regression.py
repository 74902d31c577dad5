"""A network learns a standardised target, and is given a last layer that restores the target's own units."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor, nn

from gmulab.errors import GmulabError


class Unstandardize(nn.Module):
    """From standard scores (n, 1) to the target's own units."""

    def __init__(self, mean: float, deviation: float) -> None:
        super().__init__()
        self.mean, self.deviation = float(mean), float(deviation)

    def forward(self, scores: Tensor) -> Tensor:
        return scores * self.deviation + self.mean

    def extra_repr(self) -> str:
        return f"mean={self.mean:g}, deviation={self.deviation:g}"


def standardize(y: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, dict[str, float]]:
    """The float32 standard scores of `y` (n,), and the `mean` and `deviation` that undo them."""
    y = y.astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(np.average(y, weights=weights))
        deviation = float(np.sqrt(np.average((y - mean) ** 2, weights=weights)))
    if not np.isfinite(deviation):
        raise GmulabError(
            "the target holds a gap, an infinity or a value past 1e150. Remove those rows, or rescale it."
        )
    return ((y - mean) / (deviation or 1)).astype(np.float32), {"mean": mean, "deviation": deviation}


def in_own_units(network: nn.Module, target: Mapping[str, float] | None) -> nn.Module:
    """`network`, followed by the layer that undoes `standardize`. A classifier has no `target`, and needs none."""
    return nn.Sequential(network, Unstandardize(**target)).train(network.training) if target else network


def squared_error(outputs: Tensor, targets: Tensor) -> Tensor:
    """The loss of `outputs` (n, 1) against `targets` (n,)."""
    return nn.functional.mse_loss(outputs.squeeze(1), targets)
