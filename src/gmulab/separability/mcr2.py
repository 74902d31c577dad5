"""Maximal coding rate reduction (Yu et al., 2020): a loss that sends classes to orthogonal subspaces."""

import torch
from torch import Tensor


def coding_rate(z: Tensor, epsilon_squared: float = 0.5) -> Tensor:
    """R(Z) = ½ log det(I + p / (m ε²) ZᵀZ) for m features of p dimensions, `z` (m, p)."""
    m, p = z.shape
    identity = torch.eye(p, dtype=z.dtype, device=z.device)
    # The `_ex` form lets a diverged network show as a non-finite loss, which the trainer reports.
    factor, _ = torch.linalg.cholesky_ex(identity + p / (m * epsilon_squared) * (z.T @ z))
    return factor.diagonal().log().sum()


def mcr2_loss(z: Tensor, labels: Tensor, epsilon_squared: float = 0.5) -> Tensor:
    """Minus the rate reduction, -R(Z) + Σ (m_j / m) R(Z_j), of features `z` (m, p) with `labels` (m,)."""
    with torch.autocast(z.device.type, enabled=False):
        z = z.to(torch.promote_types(z.dtype, torch.float32))
        classes = [z[labels == label] for label in labels.unique()]
        within = sum(len(part) / len(z) * coding_rate(part, epsilon_squared) for part in classes)
        return within - coding_rate(z, epsilon_squared)
