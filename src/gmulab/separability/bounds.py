"""The paper's projection classifier, and the widths at which its theorems promise separation.

The formulas are reconstructed from the paper's proofs, so their constants may differ from the printed ones.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike

from gmulab.errors import GmulabError
from gmulab.separability.checks import as_matrix
from gmulab.separability.exact import RESOLUTION
from gmulab.separability.subspaces import as_angles, orthonormal, principal_angles


def projection_classifier(weights: ArrayLike, basis1: ArrayLike, basis2: ArrayLike) -> np.ndarray:
    """The hyperplane (D,) that gives +1 to each row of `weights` nearer the first subspace, and -1 to the others."""
    rows = as_matrix(weights, "weights")
    first, second = (np.linalg.norm(rows @ orthonormal(basis, rows.shape[1]), axis=1) for basis in (basis1, basis2))
    return np.where(first > second, 1.0, -1.0)


def reconstructed_theorem_width(angles: ArrayLike, delta: float = 0.05) -> int:
    """Theorem 3.1: the width that separates two subspaces at the r principal `angles` with probability 1 - `delta`."""
    sines = np.sin(as_angles(angles))
    if not 0 < delta < 1:
        raise GmulabError(f"delta is a probability of failure between 0 and 1, not {delta}.")
    if sines.min() < RESOLUTION:
        raise GmulabError("the subspaces meet (a principal angle is zero), so no width separates them.")
    r = len(sines)
    scale = 2 * math.pi * (4 * r**2 + np.linalg.norm(sines)) * (r + 1) / sines.min() ** 2
    return math.ceil(scale * math.log(2 * r / delta))


def reconstructed_corollary_width(bases: Sequence[ArrayLike] | np.ndarray, delta: float = 0.05) -> int:
    """Corollary 3.2: the width that separates each of K subspaces (d, r) from the rest with probability 1 - `delta`.

    The proof separates the sum of the other subspaces from any equally large subspace that contains the class's own. We
    extend the class's subspace with directions orthogonal to all K subspaces, which adds only right angles and keeps
    the smallest angle.
    """
    spans = [orthonormal(basis) for basis in bases]
    if len(spans) < 2 or len({span.shape for span in spans}) > 1:
        raise GmulabError("the corollary needs two or more subspaces of one rank, in one space.")
    if not 0 < delta < 1:
        raise GmulabError(f"delta is a probability of failure between 0 and 1, not {delta}.")
    count = len(spans)
    dimension, rank = spans[0].shape
    enlarged = (count - 1) * rank
    if 2 * enlarged > dimension:
        raise GmulabError(f"the corollary needs 2(K - 1)r = {2 * enlarged} dimensions, but the space has {dimension}.")
    widths = []
    for index, span in enumerate(spans):
        angles = principal_angles(span, np.hstack(spans[:index] + spans[index + 1 :]))
        padded = np.pad(angles, (0, enlarged - rank), constant_values=np.pi / 2)
        widths.append(reconstructed_theorem_width(padded, delta / count))
    return max(widths)


def one_against_rest(bases: np.ndarray) -> Iterator[np.ndarray]:
    """For each of K orthonormal `bases` (K, d, r), the pair (2, d, (K - 1)r) that the corollary's proof separates."""
    count, _, rank = bases.shape
    spare = scipy.linalg.null_space(np.hstack(list(bases)).T)[:, : (count - 2) * rank]
    for index, basis in enumerate(bases):
        yield np.stack([np.hstack([basis, spare]), orthonormal(np.hstack(list(np.delete(bases, index, 0))))])
