"""Rows that come in tight clusters: repeated measurements of one thing, or copies with a column or two changed."""

from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from gmulab.data.copies import joined
from gmulab.data.tables.leaks.sample import Sample, as_ranks
from gmulab.data.tables.table import ParsedTable
from gmulab.errors import GmulabError

# How many neighbours of each row are examined. A cluster is assumed to be smaller, so the last of them lies outside it.
FAR_NEIGHBOUR = 30
# A cluster ends where the next neighbour is over JUMP times as far away as the one before, and also farther by over GAP
# times the mean distance between two random rows.
JUMP = 2
GAP = 0.1
# Once clusters are known to exist, a smaller jump marks an edge, since joining too many rows does little harm.
LOOSE_JUMP = 1.6
# The distance between two rows ignores the columns in which they differ most, because copies may differ in a load date
# or a reference number. One column is ignored for every COLUMNS_FOR_ONE_FREE columns, up to MOST_FREE.
COLUMNS_FOR_ONE_FREE = 6
MOST_FREE = 2
ROWS_AT_ONCE = 2000
FEWEST_ROWS = 50
FEWEST_COLUMNS = 3
FEWEST_COLUMNS_IF_LOOSE = 5
ROWS_TRIED = 500
# Clusters matter if they hold this share of the rows.
LEAST_SHARE = 0.15
# Thresholds for `_better_agreement`. Real tables with independent rows stay below them when the nearest neighbour is
# compared with the neighbour NEXT_NEAREST places further away.
BETTER = 0.3
MUCH_BETTER = 0.45
NEXT_NEAREST = 10
STANDARD_ERRORS = 3.5
# Comparing every row with every other takes minutes beyond this.
MOST_ROWS = 50_000


class Neighbours(NamedTuple):
    """The nearest neighbours of n rows.

    `others` (n, FAR_NEIGHBOUR) has each row's neighbours, nearest first, and `within` (n,) says how many of them are in
    its cluster. `by_all_columns` has the same neighbours, ordered by a distance that ignores no column.
    """

    others: np.ndarray
    within: np.ndarray
    by_all_columns: np.ndarray


def find_neighbours(x: np.ndarray, rows: np.ndarray, jump: float) -> Neighbours:
    """The neighbours of `rows` in `x` (n, columns), whose values run from 0 to 1."""
    counted = x.shape[1] - min(MOST_FREE, x.shape[1] // COLUMNS_FOR_ONE_FREE)

    def distance(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.sort(np.abs(x[left] - x[right]), axis=-1)[..., :counted].sum(axis=-1)

    usual = distance(*np.random.default_rng(0).integers(len(x), size=(2, 1000))).mean()
    search = NearestNeighbors(metric="manhattan", algorithm="brute").fit(x)
    others = []
    within = []
    by_all_columns = []
    for start in range(0, len(rows), ROWS_AT_ONCE):
        part = rows[start : start + ROWS_AT_ONCE, None]
        found = search.kneighbors(x[part[:, 0]], FAR_NEIGHBOUR + 1, return_distance=False)
        # Each row is found as its own neighbour. An infinite distance sorts it last, where it is cut off.
        distances = np.where(found == part, np.inf, distance(part, found))
        order = np.argsort(distances, axis=1, kind="stable")[:, :FAR_NEIGHBOUR]
        distances = np.take_along_axis(distances, order, axis=1)
        itself_last = np.argsort(found == part, axis=1, kind="stable")[:, :FAR_NEIGHBOUR]
        by_all_columns.append(np.take_along_axis(found, itself_last, axis=1))
        gaps = np.diff(distances, axis=1)
        edges = np.where((distances[:, 1:] > jump * distances[:, :-1]) & (gaps > GAP * usual), gaps, 0)
        others.append(np.take_along_axis(found, order, axis=1))
        within.append(np.where(edges.any(axis=1), 1 + edges.argmax(axis=1), 0))
    return Neighbours(np.concatenate(others), np.concatenate(within), np.concatenate(by_all_columns))


def has_near_copies(sample: Sample) -> bool:
    """Whether many rows are in clusters, within which targets agree far better than they do just outside."""
    if len(sample) < FEWEST_ROWS or len(sample.inputs) < FEWEST_COLUMNS:
        return False
    rows = np.random.default_rng(0).permutation(len(sample))[:ROWS_TRIED]
    others, within, nearest = find_neighbours(_positions(sample), rows, JUMP)
    # A small class that is simply well separated looks like a cluster, so a cluster may hold at most half of its class.
    is_classes = sample.target.kind == "category"
    peers = np.bincount(sample.target.data)[sample.target.data[rows]] if is_classes else np.full(len(rows), len(sample))
    clustered = (within > 0) & (2 * (within + 1) <= peers)
    # The sample holds no exact copies, so rows that are still equal are a common combination of values, not a cluster.
    clustered &= (sample.ranks[rows] != sample.ranks[nearest[:, 0]]).any(axis=1)
    just_outside = others[np.arange(len(rows)), within]
    if clustered.sum() >= max(10, LEAST_SHARE * len(rows)):
        gain = _better_agreement(sample, rows[clustered], others[clustered, 0], just_outside[clustered])
        if gain > BETTER:
            return True
    # Loose clusters have no sharp edge. Their sign is that only the very nearest rows share the target.
    among = peers >= 5 * NEXT_NEAREST
    # With only a few columns, any smooth target agrees better with the nearest row than with one further away.
    if among.sum() < 2 * FEWEST_ROWS or len(sample.inputs) < FEWEST_COLUMNS_IF_LOOSE:
        return False
    return _better_agreement(sample, rows[among], nearest[among, 0], nearest[among, NEXT_NEAREST]) > MUCH_BETTER


def _better_agreement(sample: Sample, rows: np.ndarray, near: np.ndarray, far: np.ndarray) -> float:
    """How much better the targets of `rows` agree with those of their partners in `near` than with those in `far`.

    The unit is the mean difference between the targets of two random rows. A gain that is not significant counts as 0.
    """
    y = as_ranks(sample.target)

    def differences(partners: np.ndarray) -> np.ndarray:
        gaps = y[rows] - y[partners]
        return 1.0 * (gaps != 0) if sample.target.kind == "category" else gaps**2

    gains = differences(far) - differences(near)
    # Two rows are often each other's nearest, and are then one piece of evidence.
    if gains.mean() <= STANDARD_ERRORS * gains.std() / np.sqrt(len(gains) / 2):
        return 0.0
    by_chance = differences(np.random.default_rng(1).integers(len(y), size=len(rows))).mean()
    return float((min(differences(far).mean(), by_chance) - differences(near).mean()) / by_chance)


def with_near_copies(table: ParsedTable, *, insist: bool) -> np.ndarray:
    """`table.copies`, numbered anew so that the rows of a cluster share a number too.

    Unless told to `insist`, it refuses clusters that are too loose to be kept whole.
    """
    sample = Sample.of(table)
    if len(sample) < FEWEST_ROWS:
        return table.copies
    if len(sample) > MOST_ROWS:
        raise _cannot_match("the table is too long to match them all")
    everything = np.arange(len(sample))
    others, within, nearest = find_neighbours(_positions(sample), everything, LOOSE_JUMP)
    rows, places = np.nonzero(np.arange(FAR_NEIGHBOUR) < within[:, None])
    numbers = table.copies[sample.rows]
    clusters = joined(table.copies.max() + 1, numbers[rows], numbers[others[rows, places]])
    own = clusters[numbers]
    nearest_outside = nearest[everything, (own[nearest] != own[:, None]).argmax(axis=1)]
    if not insist and _better_agreement(sample, everything, nearest_outside, nearest[:, NEXT_NEAREST]) > BETTER:
        raise _cannot_match("their values do not show where one cluster ends")
    return clusters[table.copies]


def _cannot_match(cause: str) -> GmulabError:
    return GmulabError(
        f"many rows have near copies with the same target, so a random split would inflate every score, and {cause}. "
        "Name a column that says which rows belong together with --group or, if the rows are independent, add "
        "--split random."
    )


def _positions(sample: Sample) -> np.ndarray:
    """The inputs from 0 to 1. Categories are spaced out evenly, in their arbitrary order."""
    return sample.ranks / [max(1, len(column.categories)) for column in sample.inputs]
