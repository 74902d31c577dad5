"""Matrix products, by the faster of the two libraries that torch ships.

torch gives float32 products to Intel's MKL, which leaves half of an AMD processor's AVX-512 width unused. oneDNN, which
torch uses for convolutions, uses all of it. On other processors, these functions use torch's ordinary products.
"""

from functools import cache

import torch
from torch import Tensor

from gmulab.hardware import processor

# Below this many multiply-adds, the cost of calling oneDNN outweighs its speed.
FEWEST_MULTIPLY_ADDS = 1_500_000


@cache
def _has_wide_amd() -> bool:
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_wide and "AMD" in processor() and torch.backends.mkldnn.is_available()


def gains(x: Tensor, multiply_adds: int) -> bool:
    """Whether a product of this size with `x` is faster in oneDNN."""
    is_plain = type(x) in (Tensor, torch.nn.Parameter) and x.is_cpu and x.dtype == torch.float32
    return multiply_adds >= FEWEST_MULTIPLY_ADDS and is_plain and _has_wide_amd()


def product(a: Tensor, b: Tensor) -> Tensor:
    """`a` (m, k) times `b` (k, n). Do not call it under a compiler or a function transform."""
    if torch.is_grad_enabled() or not gains(a, a.numel() * b.shape[1]):
        return a @ b
    weight = b.T if b.is_contiguous() else b.T.contiguous()
    return torch.ops.mkldnn._linear_pointwise(a, weight, None, "none", [], "")


def add_product_(total: Tensor, a: Tensor, b: Tensor, alpha: float = 1) -> Tensor:
    """Add `alpha` times `product(a, b)` to `total`, in place."""
    if not gains(a, a.numel() * b.shape[1]):
        return total.addmm_(a, b, alpha=alpha)
    # oneDNN copies a left operand that is not contiguous. Computing (bᵀ aᵀ)ᵀ avoids that if bᵀ is contiguous.
    is_transposed = not a.is_contiguous() and b.T.is_contiguous()
    return total.add_(product(b.T, a.T).T if is_transposed else product(a, b), alpha=alpha)
