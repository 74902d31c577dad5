"""A layer without parameters. It has its own module, so that the networks that use it need not import each other."""

from torch import Tensor, nn


class UnitNorm(nn.Module):
    """Scale each row of (n, d) to length one."""

    def forward(self, rows: Tensor) -> Tensor:
        return nn.functional.normalize(rows, dim=1)
