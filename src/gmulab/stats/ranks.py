"""Mean ranks over datasets, and the critical difference between them (Demšar, 2006)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from gmulab.errors import GmulabError


def mean_ranks(scores: ArrayLike) -> np.ndarray:
    """The mean rank (models,) of each column of `scores` (datasets, models). The highest score ranks 1; ties share."""
    matrix = np.asarray(scores, dtype=float)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise GmulabError("ranks need a score for every model on every dataset. Is a run missing?")
    # Means of equal scores can differ in their last digits.
    return stats.rankdata(-matrix.round(12), axis=1).mean(axis=0)


def critical_difference(models: int, datasets: int) -> float:
    """The gap in mean rank beyond which Nemenyi's test calls two models different, at the 5% level."""
    quantile = stats.studentized_range.ppf(0.95, models, np.inf) / np.sqrt(2)
    return float(quantile * np.sqrt(models * (models + 1) / (6 * datasets)))


def indistinct_groups(ranks: ArrayLike, difference: float) -> list[tuple[float, float]]:
    """The lowest and highest rank of each largest set of two or more models within `difference` of one another."""
    ordered = np.sort(np.asarray(ranks, dtype=float))
    groups = []
    reached = 0
    for start, rank in enumerate(ordered):
        end = int(np.searchsorted(ordered, rank + difference, side="right")) - 1
        if end > max(start, reached):
            groups.append((float(rank), float(ordered[end])))
            reached = end
    return groups
