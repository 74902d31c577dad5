"""Residual networks for tables, which differ in their first layer."""

from torch import Tensor, nn

from gmulab.errors import GmulabError
from gmulab.nn.mixed import MixedOrderGMU

ORDERS = (0, 1, 2, 3)


class ResidualBlock(nn.Module):
    """Two linear layers with batch norm, around which the input is carried: (n, width) to (n, width)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Linear(width, width, bias=False),
            nn.BatchNorm1d(width),
            nn.ReLU(inplace=True),
            nn.Linear(width, width, bias=False),
            nn.BatchNorm1d(width),
        )

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.body(x)).relu_()


def tabular_resnet(input_shape: tuple[int, ...], classes: int, width: int = 530, dropout: float = 0.2) -> nn.Module:
    """The baseline. At width 530 it has about as many parameters as GMU-S."""
    first = nn.Linear(_features(input_shape), width, bias=False)
    return nn.Sequential(first, nn.BatchNorm1d(width), nn.ReLU(inplace=True), *_trunk(width, classes, dropout))


def gmu_resnet(
    input_shape: tuple[int, ...], classes: int, width: int = 512, dropout: float = 0.2, powers: bool = False
) -> nn.Module:
    """GMU-S, whose first layer has equally many units of orders 0 to 3, or with `powers` GMU-D."""
    if width % len(ORDERS):
        raise GmulabError(f"width must be a multiple of {len(ORDERS)}, one share for each order, not {width}")
    first = MixedOrderGMU(_features(input_shape), width // len(ORDERS), ORDERS, powers)
    return nn.Sequential(first, nn.BatchNorm1d(width), *_trunk(width, classes, dropout))


def _trunk(width: int, classes: int, dropout: float) -> list[nn.Module]:
    return [ResidualBlock(width), ResidualBlock(width), nn.Dropout(dropout), nn.Linear(width, classes)]


def _features(input_shape: tuple[int, ...]) -> int:
    if len(input_shape) != 1:
        raise GmulabError(f"a tabular network takes inputs shaped (features,), not {input_shape}")
    return input_shape[0]
