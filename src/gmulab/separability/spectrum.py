"""How near labelled data comes to a union of subspaces."""

from itertools import combinations

import numpy as np

from gmulab.errors import GmulabError
from gmulab.separability.subspaces import principal_angles


def singular_values(x: np.ndarray) -> np.ndarray:
    """The singular values of the uncentred points `x` (n, d), largest first."""
    x = np.asarray(x, dtype=np.float64)
    gram = x.T @ x if len(x) >= x.shape[1] else x @ x.T
    return np.sqrt(np.linalg.eigvalsh(gram).clip(0))[::-1]


def values_needed(values: np.ndarray, share: float) -> int:
    """How many of the sorted singular `values` make up `share` of the Frobenius norm (not of its square)."""
    if not 0 < share <= 1:
        raise GmulabError(f"share must be above 0 and at most 1, not {share}.")
    norms = np.sqrt(np.cumsum(np.square(values)))
    return int(np.searchsorted(norms, share * norms[-1])) + 1


def class_geometry(x: np.ndarray, y: np.ndarray, rank: int) -> dict[str, float]:
    """Fit each class of `x` (n, d) a subspace of `rank` dimensions, and say how good and how orthogonal they are.

    `captured` is the mean share of a class's squared norm in its subspace. The angles are the principal angles of
    all pairs of classes, in degrees.
    """
    fits = [np.linalg.svd(np.asarray(x[y == label], dtype=np.float64), full_matrices=False) for label in np.unique(y)]
    angles = np.degrees(
        np.concatenate([principal_angles(a.Vh[:rank].T, b.Vh[:rank].T) for a, b in combinations(fits, 2)])
    )
    return {
        "captured": float(np.mean([np.sum(fit.S[:rank] ** 2) / np.sum(fit.S**2) for fit in fits])),
        "smallest_angle": float(angles.min()),
        "mean_angle": float(angles.mean()),
    }
