"""What the exact test and the probe refuse, and how they fail."""

import numpy as np
from numpy.typing import ArrayLike

from gmulab.errors import GmulabError


class SolverError(GmulabError):
    """A solver reached no verdict, which is not the same as "not separable"."""


def as_matrix(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as a finite float64 matrix, or an error that names the argument."""
    matrix = np.asarray(values, dtype=np.float64)
    if matrix.ndim != 2:
        raise GmulabError(f"{name} must be a matrix, but has shape {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise GmulabError(f"{name} must be finite, but holds NaN or infinity.")
    return matrix
