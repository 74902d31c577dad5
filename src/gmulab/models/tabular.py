"""Residual networks for tables, which differ in their first layer."""

from typing import Any

from torch import Tensor, nn

from gmulab.errors import GmulabError
from gmulab.models.former_batch_norm import batch_norm, upgrade_pickled
from gmulab.nn.mixed import MixedOrderGMU

ORDERS = (0, 1, 2, 3)


class DebiasedBatchNorm(nn.BatchNorm1d):
    """The name under which the first release pickled these networks' batch norm. It unpickles as torch's own."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        upgrade_pickled(self)


class ResidualBlock(nn.Module):
    """Two linear layers with batch norm, around which the input is carried: (n, width) to (n, width)."""

    def __init__(self, width: int, former_momentum: float = 0.1) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(width, width, bias=False),
            batch_norm(width, former_momentum),
            nn.ReLU(inplace=True),
            nn.Linear(width, width, bias=False),
            batch_norm(width, former_momentum),
        )

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.body(x)).relu_()


def tabular_resnet(input_shape: tuple[int, ...], classes: int, width: int = 530, dropout: float = 0.2) -> nn.Module:
    """The baseline. At width 530 it has about as many parameters as GMU-S."""
    first = nn.Linear(_features(input_shape), width, bias=False)
    return nn.Sequential(first, batch_norm(width), nn.ReLU(inplace=True), *_trunk(width, classes, dropout))


def gmu_resnet(
    input_shape: tuple[int, ...], classes: int, width: int = 512, dropout: float = 0.2, powers: bool = False
) -> nn.Module:
    """GMU-S, whose first layer has equally many units of orders 0 to 3, or with `powers` GMU-D."""
    if width % len(ORDERS):
        raise GmulabError(f"width must be a multiple of {len(ORDERS)}, one share for each order, not {width}")
    # A lone input has no deviation to be normalised by, so it is given a zero for company.
    padding = [nn.ZeroPad1d((0, 1))] if _features(input_shape) == 1 else []
    first = MixedOrderGMU(input_shape[0] + len(padding), width // len(ORDERS), ORDERS, powers)
    return nn.Sequential(*padding, first, batch_norm(width), *_trunk(width, classes, dropout))


def _trunk(width: int, classes: int, dropout: float) -> list[nn.Module]:
    return [ResidualBlock(width), ResidualBlock(width), nn.Dropout(dropout), nn.Linear(width, classes)]


def _features(input_shape: tuple[int, ...]) -> int:
    if len(input_shape) != 1:
        raise GmulabError(f"a tabular network takes inputs shaped (features,), not {input_shape}")
    return input_shape[0]
