"""The paper's convolutional unit: exp(-z) on standardised patches, where nothing large cancels and float32 suffices."""

import torch
from torch import Tensor

# Up to this many values, a patch's pairwise products are cheaper than its coordinates in every unit's basis.
MAX_PAIRED_FEATURES = 12


def respond_standard(x: Tensor, basis: Tensor, scale: float) -> Tensor:
    """exp(-scale x squared residual), as (n, units), of `x` (d, n) against the orthonormal `basis` (units, k, d)."""
    units, k, d = basis.shape
    if d <= MAX_PAIRED_FEATURES:
        form = scale * (basis.mT @ basis - torch.eye(d, dtype=x.dtype, device=x.device))
        pairs = torch.cat([x[gap:] * x[: d - gap] for gap in range(d)])
        weights = torch.cat([form.diagonal(gap, 1, 2) * (2 if gap else 1) for gap in range(d)], 1)
        return (pairs.T @ weights.T).exp_()
    coordinates = (x.T @ basis.transpose(0, 1).flatten(0, 1).T).view(x.shape[1], k, units)
    return (scale * ((coordinates * coordinates).sum(1) - (x * x).sum(0)[:, None])).exp_()
