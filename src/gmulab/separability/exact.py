"""The exact test of whether the features (Wx)² of whole subspaces can be split by a hyperplane.

With x_n the n-th row of W in the coordinates of a subspace, the score v · (Wx)² is the quadratic form Σ v_n x_n x_nᵀ.
The paper's condition (5) asks for a v whose form is positive definite on one subspace and negative definite on the
other. So the question is whether a linear space L of block-diagonal matrices holds a positive definite one.

We answer it by Newton's method on log det Z over Z in I + L⊥ (the projective method for matrix inequalities). Each
step splits I into a part in L and a part in L⊥. If the first is positive definite it is the hyperplane. If the second
is, it proves that there is none, because two positive definite matrices are never orthogonal.
"""

from collections.abc import Sequence

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from gmulab.errors import GmulabError
from gmulab.separability.checks import SolverError, as_matrix
from gmulab.separability.subspaces import angles_of_orthonormal, orthonormal

MAX_STEPS = 200
# A principal angle below this counts as zero. So does an eigenvalue below this share of its form's trace.
RESOLUTION = 1e-10
STEP_LENGTHS = 2.0 ** np.arange(-8, 10.1, 0.25)


def is_separable(weights: ArrayLike, basis1: ArrayLike, basis2: ArrayLike) -> bool:
    """Whether a hyperplane through the origin splits the features (Wx)² of all non-zero points of two subspaces.

    `weights` is (D, d). The bases are (d, r1) and (d, r2); only their spans matter.
    """
    return separating_hyperplane(weights, basis1, basis2) is not None


def separating_hyperplane(weights: ArrayLike, basis1: ArrayLike, *others: ArrayLike) -> np.ndarray | None:
    """A verified v (D,) with v · (Wx)² positive on `basis1` and negative on all `others`, or None if none exists."""
    if not others:
        raise GmulabError("separation needs at least two subspaces.")
    rows = as_matrix(weights, "weights")
    first, *rest = (orthonormal(basis, rows.shape[1]) for basis in (basis1, *others))
    if any(angles_of_orthonormal(first, other)[0] < RESOLUTION for other in rest):
        return None
    # The length of a row changes only its entry of v, so we solve with rows of one size.
    sizes = np.abs(rows).max(axis=1)
    sizes[sizes == 0] = 1
    try:
        v = _solve([rows / sizes[:, None] @ basis for basis in (first, *rest)], [1] + [-1] * len(rest))
    except np.linalg.LinAlgError as error:
        raise SolverError(f"the separability test failed ({error}). Try slightly different weights.") from error
    return None if v is None else v / sizes / sizes


def one_against_all(weights: ArrayLike, bases: Sequence[ArrayLike] | np.ndarray) -> np.ndarray | None:
    """Hyperplanes (K, D), each positive on one of K subspaces and negative on the rest, or None if any is lacking."""
    hyperplanes = []
    for index, basis in enumerate(bases):
        hyperplane = separating_hyperplane(weights, basis, *bases[:index], *bases[index + 1 :])
        if hyperplane is None:
            return None
        hyperplanes.append(hyperplane)
    return np.stack(hyperplanes)


def is_positive_form(block: np.ndarray, v: np.ndarray) -> bool:
    """Whether Σ v_n x_n x_nᵀ, over the rows of `block` (D, r), is positive definite by more than rounding error."""
    rounding = sum(block.shape) * np.finfo(float).eps * (np.abs(v) @ np.square(block).sum(axis=1))
    return bool(np.linalg.eigvalsh((block.T * v) @ block)[0] > rounding)


def _solve(blocks: list[np.ndarray], signs: list[int]) -> np.ndarray | None:
    # Z = root rootᵀ. In the coordinates block @ root, Z is the identity and a Newton step is a least-squares fit.
    roots = [np.eye(block.shape[1]) for block in blocks]
    for _ in range(MAX_STEPS):
        scaled = [block @ root for block, root in zip(blocks, roots, strict=True)]
        v = _fit_identity(scaled, signs)
        forms = [np.linalg.eigh((x.T * (sign * v)) @ x) for x, sign in zip(scaled, signs, strict=True)]
        spectrum = np.concatenate([form.eigenvalues for form in forms])
        if spectrum.min() > 0 and all(is_positive_form(x, sign * v) for x, sign in zip(blocks, signs, strict=True)):
            return v
        residual = 1 - spectrum
        # Every M in L has <M, Z> = trace M, so its smallest eigenvalue is at most trace M / trace Z. This settles the
        # borderline cases, such as subspaces that W maps together, where neither part becomes definite.
        if residual.min() > 1e-6 or sum(np.square(root).sum() for root in roots) > 1 / RESOLUTION:
            return None
        allowed = STEP_LENGTHS[STEP_LENGTHS * residual.min() > -1]
        length = allowed[np.log1p(np.outer(allowed, residual)).sum(axis=1).argmax()]
        roots = [
            root @ form.eigenvectors * np.sqrt(1 + length * (1 - form.eigenvalues))
            for root, form in zip(roots, forms, strict=True)
        ]
    raise SolverError(
        f"the separability test reached no verdict in {MAX_STEPS} steps. "
        "The subspaces may be within rounding error of each other: check their principal angles."
    )


def _fit_identity(blocks: list[np.ndarray], signs: list[int]) -> np.ndarray:
    """The v (D,) whose signed forms are nearest to the identity, in the Frobenius norm."""
    columns = []
    identity = []
    for block, sign in zip(blocks, signs, strict=True):
        i, j = np.triu_indices(block.shape[1])
        columns.append(block[:, i] * block[:, j] * np.where(i == j, sign, sign * np.sqrt(2)))
        identity.append(i == j)
    return scipy.linalg.lstsq(np.hstack(columns).T, np.hstack(identity) * 1.0, cond=1e-13, lapack_driver="gelsy")[0]
