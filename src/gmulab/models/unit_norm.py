"""A layer without parameters, kept apart so that its users share no other code."""

from torch import Tensor, nn


class UnitNorm(nn.Module):
    """Scale each row of (n, d) to length one."""

    def forward(self, rows: Tensor) -> Tensor:
        return nn.functional.normalize(rows, dim=1)
