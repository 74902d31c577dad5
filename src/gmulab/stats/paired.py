"""Wins, losses and ties, Wilcoxon's signed-rank test, and Holm's correction."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gmulab.errors import GmulabError

# Differences this small, relative to the values, are rounding noise: 0.3 - 0.2 ties with 0.2 - 0.1.
_NOISE = 1e-12
_MOST_PAIRS_FOR_EXACT = 500


@dataclass(frozen=True)
class PairedTest:
    """How often the first sample is above, below and level with the second, and the test's p-value."""

    wins: int
    losses: int
    ties: int
    pvalue: float


def paired_test(
    a: ArrayLike,
    b: ArrayLike,
    *,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    tie: float = 0.0,
    method: Literal["exact", "table", "normal"] = "exact",
) -> PairedTest:
    """Compare paired values with Wilcoxon's signed-rank test. "greater" asks whether `a` exceeds `b`.

    Pairs within `tie` of each other are ties, and are left out of the test. Equal differences share their mean rank.
    The "exact" p-value is the one that enumerating every sign would give; past 500 untied pairs it is approximated.
    Papers often print one of the others: "table" looks the statistic up as if no ranks were shared, and "normal" is
    the normal approximation with no continuity correction.
    """
    first = np.asarray(a, dtype=np.float64)
    second = np.asarray(b, dtype=np.float64)
    if first.ndim != 1 or first.shape != second.shape or not len(first):
        raise GmulabError(f"a and b must be flat, of one length and not empty, not {first.shape} and {second.shape}")
    if not (np.isfinite(first).all() and np.isfinite(second).all()):
        raise GmulabError("a and b must be finite: leave out the pairs that have a missing value")
    if alternative not in ("two-sided", "greater", "less"):
        raise GmulabError(f'alternative must be "two-sided", "greater" or "less", not {alternative!r}')
    if method not in ("exact", "table", "normal"):
        raise GmulabError(f'method must be "exact", "table" or "normal", not {method!r}')
    if not tie >= 0:
        raise GmulabError(f"tie must be zero or more, not {tie}")
    noise = _rounding_error(np.asarray(a)) + _rounding_error(np.asarray(b))
    noise += _NOISE * max(np.abs(first).max(), np.abs(second).max())
    untied = np.abs(first - second) > tie + noise
    differences = (first - second)[untied]
    noise = noise[untied]
    wins = int((differences > 0).sum())
    losses = int((differences < 0).sum())
    if not len(differences):
        return PairedTest(0, 0, len(first), 1.0)
    ranks = _doubled_ranks(np.abs(differences), noise)
    tails = _normal_tails if method == "normal" or len(ranks) > _MOST_PAIRS_FOR_EXACT else _exact_tails
    possible = 2 * np.arange(1, len(ranks) + 1) if method == "table" else ranks
    less, greater = tails(possible, int(ranks[differences > 0].sum()))
    pvalue = {"less": less, "greater": greater, "two-sided": 2 * min(less, greater)}[alternative]
    return PairedTest(wins, losses, len(first) - wins - losses, min(pvalue, 1.0))


def holm(pvalues: ArrayLike) -> np.ndarray:
    """Holm's adjusted p-values, in the order given."""
    raw = np.asarray(pvalues, dtype=np.float64)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1.0)


def _rounding_error(values: np.ndarray) -> np.ndarray:
    """How far each value may be from the number that it stands for, if it has been through a type below float64."""
    wide = values.astype(np.float64)
    # A tensor's `item()` and `tolist()` give float64 that still carries the rounding of float32.
    with np.errstate(over="ignore"):
        was_float32 = (wide.astype(np.float32) == wide).all() and (wide % 1).any()
    if values.dtype == np.float16 or was_float32:
        return np.abs(wide) * np.finfo(np.float16 if values.dtype == np.float16 else np.float32).eps
    return np.zeros_like(wide)


def _doubled_ranks(sizes: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Twice the mean ranks, which makes them whole numbers. Neighbours share one if their `noise` overlaps."""
    order = np.argsort(sizes)
    apart = np.diff(sizes[order]) > noise[order][1:] + noise[order][:-1]
    group = np.concatenate([[0], np.cumsum(apart)])
    counts = np.bincount(group)
    ranks = np.empty(len(sizes), dtype=np.int64)
    ranks[order] = (2 * np.cumsum(counts) - counts + 1)[group]
    return ranks


def _exact_tails(ranks: np.ndarray, observed: int) -> tuple[float, float]:
    """The chances that the sum of a random subset of `ranks` is at most, and at least, `observed`.

    Each rank is in the subset with a probability of one half.
    """
    chances = np.zeros(ranks.sum() + 1)
    chances[0] = 1.0
    for rank in ranks:
        chances[rank:] += chances[:-rank].copy()
        chances /= 2
    return float(chances[: observed + 1].sum()), float(chances[observed:].sum())


def _normal_tails(ranks: np.ndarray, observed: int) -> tuple[float, float]:
    score = (observed - ranks.sum() / 2) / (np.linalg.norm(ranks) / 2)
    return math.erfc(-score / math.sqrt(2)) / 2, math.erfc(score / math.sqrt(2)) / 2
