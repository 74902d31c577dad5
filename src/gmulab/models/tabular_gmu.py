"""The residual networks for tables whose first layer is made of GMUs."""

from torch import nn

from gmulab.errors import GmulabError
from gmulab.models.tabular import DebiasedBatchNorm, features, trunk
from gmulab.nn.mixed import MixedOrderGMU

ORDERS = (0, 1, 2, 3)


def gmu_resnet(
    input_shape: tuple[int, ...], classes: int, width: int = 512, dropout: float = 0.2, powers: bool = False
) -> nn.Module:
    """GMU-S, whose first layer has equally many units of orders 0 to 3, or with `powers` GMU-D."""
    if width % len(ORDERS):
        raise GmulabError(f"width must be a multiple of {len(ORDERS)}, one share for each order, not {width}")
    # A single feature has no standard deviation to normalise by, so we append a second feature that is always zero.
    padding = [nn.ZeroPad1d((0, 1))] if features(input_shape) == 1 else []
    first = MixedOrderGMU(input_shape[0] + len(padding), width // len(ORDERS), ORDERS, powers)
    return nn.Sequential(*padding, first, DebiasedBatchNorm(width), *trunk(width, classes, dropout))
