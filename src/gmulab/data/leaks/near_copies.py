"""Rows that come in tight clusters, although no column names the clusters."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from gmulab.data.leaks.sample import Sample, as_ranks

FEWEST_ROWS = 50
FEWEST_COLUMNS = 3
FEWEST_VALUES = 30
ROWS_TRIED = 500
# A cluster is taken to have fewer rows than this, so that this neighbour lies outside it.
FAR_NEIGHBOUR = 30
# At the edge of a cluster, the next neighbour is this many times as far as the last. This share of rows must have one.
JUMP = 2
MOST = 0.7


def has_near_copies(sample: Sample) -> bool:
    """Whether most rows have a near copy, whose target agrees with theirs far better than other neighbours' do."""
    # In columns with few values, unrelated rows are often equal.
    varied = [column.kind != "category" and len(np.unique(column.known)) >= FEWEST_VALUES for column in sample.inputs]
    x = sample.ranks[:, varied]
    if len(x) < FEWEST_ROWS or x.shape[1] < FEWEST_COLUMNS:
        return False
    rows = np.random.default_rng(0).permutation(len(x))[:ROWS_TRIED]
    distances, found = NearestNeighbors(algorithm="brute").fit(x).kneighbors(x[rows], FAR_NEIGHBOUR + 1)
    has_copy = (distances[:, 2:] > JUMP * distances[:, 1:-1]).any(axis=1)
    if has_copy.mean() < MOST:
        return False
    # The first row found is the row itself, or one that equals it.
    nearest = np.where(found[:, 0] == rows, found[:, 1], found[:, 0])
    y = as_ranks(sample.target)

    def disagreement(others: np.ndarray) -> float:
        gaps = (y[rows] - y[others])[has_copy]
        return float(np.mean(gaps != 0 if sample.target.kind == "category" else gaps**2))

    by_chance = disagreement(np.random.default_rng(1).integers(len(y), size=len(rows)))
    return disagreement(found[:, -1]) - disagreement(nearest) > 0.3 * by_chance
