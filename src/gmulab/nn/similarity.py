"""The score that Appendix D of the GMU paper proposes for attention and for capsule routing.

It is written in operations that ONNX and TorchScript have, so a network that calls it exports as it is.
"""

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import handle_torch_function, has_torch_function_variadic

from gmulab.nn.ops.activations import activate


def _basis(weight: Tensor) -> Tensor:
    """Orthonormal rows for the span of `weight` (..., k, d), by Gram-Schmidt, with zeros for dependent rows."""
    rows: list[Tensor] = []
    for row in weight.unbind(-2):
        length = (row * row).sum(-1, keepdim=True)
        for earlier in rows:
            row = row - (row * earlier).sum(-1, keepdim=True) * earlier
        left = (row * row).sum(-1, keepdim=True)
        # As in the layers, a row within 1e-7 radians of the others adds nothing.
        dependent = (left <= 1e-14 * length).to(row.dtype)
        rows.append(row * (1 - dependent) / (left + dependent).sqrt())
    return torch.stack(rows, -2)


def subspace_similarity(q: Tensor, p: Tensor, weight: Tensor, activation: str = "exp", sigma: float = 1.0) -> Tensor:
    """Equations 8 and 16 of the GMU paper: activation(z), with z = min over θ of ‖q - p - Wᵀθ‖² / (d σ²).

    Every query in `q` (..., n, d) is scored against every key in `p` (..., m, d), which gives (..., n, m). Leading
    dimensions broadcast, with those of `weight` (..., k, d) too, so each head can have its own subspace. A lone vector
    (d,) is treated as in torch.matmul. With k = 0 this is the Euclidean distance. `activation` is as in `GMU`.
    """
    # Like torch's own functions, this one then stays a single node under torch.fx.
    if has_torch_function_variadic(q, p, weight):
        return handle_torch_function(subspace_similarity, (q, p, weight), q, p, weight, activation, sigma)
    if min(q.dim(), p.dim()) < 1 or weight.dim() < 2 or q.size(-1) != p.size(-1) or q.size(-1) != weight.size(-1):
        raise ValueError(
            f"expected q (..., n, d), p (..., m, d) and weight (..., k, d), not {q.shape}, {p.shape} and {weight.shape}"
        )
    if not (q.is_floating_point() and p.is_floating_point()):
        raise ValueError("q and p must hold floating-point numbers; convert them with .float()")
    if not sigma > 0:
        raise ValueError(f"sigma must be a positive number, not {sigma}")
    # The expansion below cancels where a query is close to a key. Neither autocast nor TF32 touches float64.
    wide = torch.float32 if q.is_mps else torch.float64
    queries = (q if q.dim() > 1 else q[None]).to(wide)
    keys = (p if p.dim() > 1 else p[None]).to(wide)
    if weight.size(-2) > 0:
        # Taking the subspace out of each vector spares us the (n, m, d) differences.
        basis = _basis(weight.to(wide))
        queries = queries - (queries @ basis.transpose(-2, -1)) @ basis
        keys = keys - (keys @ basis.transpose(-2, -1)) @ basis
    # With its squared length and a one appended to each vector, a single product gives the squared distances.
    of_queries = (queries * queries).sum(-1, keepdim=True)
    of_keys = (keys * keys).sum(-1, keepdim=True)
    left = torch.cat([-2 * queries, functional.pad(of_queries, [0, 1], value=1.0)], -1) / (q.size(-1) * sigma**2)
    right = torch.cat([keys, functional.pad(of_keys, [1, 0], value=1.0)], -1)
    y = activate((left @ right.transpose(-2, -1)).clamp_min(0), activation).to(q.dtype)
    y = y if q.dim() > 1 else y.squeeze(-2)
    return y if p.dim() > 1 else y.squeeze(-1)
