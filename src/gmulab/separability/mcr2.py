"""Maximal coding rate reduction (Yu et al., 2020): a loss that sends classes to orthogonal subspaces."""

import torch
from torch import Tensor

from gmulab.nn.runtime import without_autocast


def _coding_rate(gram: Tensor, count: Tensor, epsilon_squared: float) -> Tensor:
    """R(Z) = ½ log det(I + p / (m ε²) ZᵀZ) for sets of features, given each `gram` ZᵀZ (n, p, p) and `count` m (n,)."""
    p = gram.shape[-1]
    identity = torch.eye(p, dtype=gram.dtype, device=gram.device)
    # The `_ex` form lets a diverged network show as a non-finite loss, which the trainer reports.
    factor, _ = torch.linalg.cholesky_ex(identity + p / (count.clamp_min(1)[:, None, None] * epsilon_squared) * gram)
    return factor.diagonal(dim1=1, dim2=2).log().sum(1)


def mcr2_loss(z: Tensor, labels: Tensor, epsilon_squared: float = 0.5, *, classes: int | None = None) -> Tensor:
    """Minus the rate reduction, -R(Z) + Σ (m_j / m) R(Z_j), of features `z` (m, p) with `labels` (m,).

    If the labels run from 0 to `classes` - 1, passing `classes` saves waiting for a GPU to report which labels occur.
    """
    with without_autocast(z):
        z = z.to(torch.promote_types(z.dtype, torch.float32))
        members = torch.nn.functional.one_hot(labels, classes).T if classes else labels.unique()[:, None] == labels
        counts = members.sum(1).to(z.dtype)
        grams = (members[:, None] * z.T) @ z
        within = counts @ _coding_rate(grams, counts, epsilon_squared) / len(z)
        return within - _coding_rate(grams.sum(0, keepdim=True), counts.sum(0, keepdim=True), epsilon_squared)[0]
