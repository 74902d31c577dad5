"""Weighted training rows, arranged so that a row of weight 2 and two equal rows train the same network."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from gmulab.data.splitting import Splitter
from gmulab.errors import GmulabError


def checked_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    """One weight (rows,) for each row, from a list of them, a single number or None."""
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(rows, 1 if sample_weight is None else sample_weight)
    weights = check_array(sample_weight, dtype=np.float64, ensure_2d=False, input_name="sample_weight")
    if weights.shape != (rows,):
        raise GmulabError(f"sample_weight needs one number for each of the {rows} rows, not the shape {weights.shape}.")
    if weights.min() < 0 or not weights.any():
        raise GmulabError("sample_weight is negative somewhere, or zero everywhere. Give some row a positive weight.")
    return weights


class Rows(NamedTuple):
    """Inputs (n, d), targets (n,) and positive weights (n,)."""

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    @classmethod
    def merged(cls, x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        """The rows in a canonical form, which depends only on the total weight of each distinct row.

        Equal rows are merged and sorted. A heavy row is then split into copies of about the mean weight, so that it
        cannot swamp one batch, and so that batch norm sees it more often. The result has at most twice as many rows as
        there are distinct ones.
        """
        content = np.hstack([x.view(np.uint8), y[:, None].view(np.uint8)])
        _, first, group = np.unique(content.view(f"V{content.shape[1]}")[:, 0], return_index=True, return_inverse=True)
        totals = np.bincount(group, weights)
        # Batch norm needs two rows, even if all were equal.
        copies = np.maximum(np.rint(totals / totals.mean()).astype(int), 1 if len(first) > 1 else 2)
        chosen = first.repeat(copies)
        return cls(x[chosen], y[chosen], (totals / copies).repeat(copies))

    def take(self, part: np.ndarray) -> Self:
        return type(self)(self.x[part], self.y[part], self.weights[part])

    def validation_split(self, seed: int, *, by_class: bool = False) -> tuple[np.ndarray, np.ndarray] | None:
        """Row numbers to train on and to validate on, or None if there are too few. Copies of a row stay together."""
        copies = np.cumsum(np.append(True, (self.x[1:] != self.x[:-1]).any(axis=1)))
        if copies[-1] < 10:
            return None
        splitter = Splitter(self.y, copies=copies) if by_class else Splitter(None, groups=copies)
        return splitter.split(np.arange(len(copies)), seed)
