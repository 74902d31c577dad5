"""From learned rows to an orthonormal basis of what they span, without ever asking for their rank."""

import torch
from torch import Tensor

from gmulab.nn.runtime import widest


def spanning_rows(weight: Tensor, degree: int, constant: bool) -> Tensor:
    """The rows (units, order x degree, d) that `weight` (units, order, d) stands for.

    Projecting out the row of ones is the same as centring everything else, so that row is never stored.
    """
    rows = torch.cat([weight**power for power in range(1, degree + 1)], 1) if degree > 1 else weight
    return centred_rows(rows) if constant else rows


def centred_rows(rows: Tensor) -> Tensor:
    """`rows` (..., d), each less its mean."""
    # Taking one element off first is exact for a nearly flat row, whose mean would round its detail away.
    shifted = rows - rows[..., :1].detach()
    # Written this way instead of with `mean`, the backward pass goes over the rows twice instead of four times.
    return shifted + shifted.sum(-1, keepdim=True) / -rows.shape[-1]


def whitener(gram: Tensor) -> tuple[Tensor, Tensor]:
    """T (units, k, k) that makes T @ rows orthonormal, given rows @ rowsᵀ, and how far each T amplifies rounding.

    A ridge at the level of rounding sends dependent directions to zero, as the pseudo-inverse does. It is relative
    to each row's own length, since the powers of a small row are smaller by many orders of magnitude.
    """
    k = gram.shape[-1]
    wide = gram.to(widest(gram))
    lengths = wide.detach().diagonal(dim1=1, dim2=2)
    # A row so short that its squares underflow counts as zero. Its unit reports an infinite amplification, so that a
    # caller that tried float32 starts again in float64.
    vanishing = lengths < torch.finfo(gram.dtype).tiny ** 0.75
    ridge = torch.where(vanishing, 1.0, lengths * (8 * (k + 1) * torch.finfo(wide.dtype).eps))
    # Unlike cholesky, cholesky_ex does not wait for the device in order to raise.
    lower, failed = torch.linalg.cholesky_ex(wide + torch.diag_embed(ridge))
    identity = torch.eye(k, dtype=wide.dtype, device=wide.device)
    inverse = torch.linalg.solve_triangular(lower, identity, upper=False)
    excess = (inverse.detach().square() * lengths[:, None]).sum((1, 2)) - k
    return inverse.to(gram.dtype), torch.where((failed != 0) | vanishing.any(1), torch.inf, 1 + excess)


def orthonormal(rows: Tensor) -> Tensor:
    """Q (units, k, d) such that QᵀQ projects onto the span of each unit's `rows` (units, k, d)."""
    return whitener(rows @ rows.mT)[0] @ rows
