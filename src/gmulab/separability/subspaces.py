"""Unions of subspaces: bases, the angles between them, and labelled samples."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from gmulab.errors import GmulabError
from gmulab.separability.checks import as_matrix


def orthonormal(basis: ArrayLike, dimension: int | None = None) -> np.ndarray:
    """An orthonormal basis (d, r) of the span of the columns of `basis`, which must have `dimension` rows."""
    matrix = as_matrix(basis, "a basis")
    if dimension is not None and len(matrix) != dimension:
        raise GmulabError(
            f"a basis has shape {matrix.shape}, but the space has {dimension} dimensions. "
            f"Give each basis as ({dimension}, r), with one direction per column."
        )
    sizes = np.abs(matrix).max(axis=0, initial=0)
    if not sizes.any():
        raise GmulabError("a basis spans only the origin. Give it at least one non-zero column.")
    # Rescaling keeps a short column from being mistaken for rounding error.
    return scipy.linalg.orth(matrix[:, sizes > 0] / sizes[sizes > 0])


def random_subspaces(count: int, dimension: int, rank: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal bases (count, dimension, rank) of independent, uniformly drawn subspaces."""
    if not 1 <= rank <= dimension:
        raise GmulabError(f"the rank must be between 1 and the dimension, {dimension}, but is {rank}.")
    return np.linalg.qr(rng.standard_normal((count, dimension, rank))).Q


def subspaces_at_angles(angles: ArrayLike, dimension: int, rng: np.random.Generator) -> np.ndarray:
    """Orthonormal bases (2, dimension, r) of a randomly oriented pair with the r principal `angles`, in radians."""
    theta = as_angles(angles)
    if 2 * len(theta) > dimension:
        raise GmulabError(f"{len(theta)} chosen angles need at least {2 * len(theta)} dimensions, not {dimension}.")
    first, away = np.hsplit(random_subspaces(1, dimension, 2 * len(theta), rng)[0], 2)
    return np.stack([first, first * np.cos(theta) + away * np.sin(theta)])


def as_angles(angles: ArrayLike) -> np.ndarray:
    theta = np.atleast_1d(np.asarray(angles, dtype=np.float64))
    if theta.ndim != 1 or not theta.size or not ((theta >= 0) & (theta <= np.pi / 2 + 1e-12)).all():
        raise GmulabError(f"principal angles are a list of radians between 0 and π/2, not {theta.tolist()}.")
    return theta


def principal_angles(basis1: ArrayLike, basis2: ArrayLike) -> np.ndarray:
    """The min(r1, r2) principal angles between the spans of (d, r1) and (d, r2), in radians, smallest first."""
    first = orthonormal(basis1)
    return angles_of_orthonormal(first, orthonormal(basis2, len(first)))


def angles_of_orthonormal(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    narrow, wide = sorted([first, second], key=np.size)
    overlap = wide.T @ narrow
    # Cosines alone cannot resolve angles near 0, nor sines those near π/2.
    sines = np.linalg.svdvals(narrow - wide @ overlap)[::-1]
    return np.arctan2(sines, np.linalg.svdvals(overlap))


def sample_union(
    bases: Sequence[np.ndarray] | np.ndarray, per_class: int, rng: np.random.Generator, noise: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Points (K · per_class, d) and their labels, sorted by class, from K bases (d, r).

    A point has standard Gaussian coordinates in its basis, plus Gaussian noise of deviation `noise` in all d entries.
    """
    x = np.concatenate([rng.standard_normal((per_class, basis.shape[1])) @ basis.T for basis in bases])
    if noise:
        x += rng.normal(scale=noise, size=x.shape)
    return x, np.repeat(np.arange(len(bases)), per_class)
