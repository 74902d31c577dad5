"""How likely Student's test is to succeed with a given number of values, and how many values it needs."""

import math
from bisect import bisect_left
from collections.abc import Callable

from scipy.special import nctdtr, stdtrit

from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL

POWER = 0.8
MOST = 10_000


def power_within(mean: float, deviation: float, n: int, above: float, below: float, level: float) -> float:
    """The chance that `n` normal values show their mean to lie between two bounds, of which one may be infinite.

    `above` is the lower bound and `below` the upper. `level` is the two-sided significance level. With two finite
    bounds the result is a slight underestimate, as is usual for that test.
    """
    gaps = [gap for gap in (mean - above, below - mean) if math.isfinite(gap)]
    critical = stdtrit(n - 1, 1 - level / 2)
    misses = [_miss(gap / deviation * math.sqrt(n), n - 1, critical) for gap in gaps]
    return max(0.0, 1 - sum(misses))


def values_needed(power: Callable[[int], float]) -> int | None:
    """The fewest values for which `power` reaches 80%, or None if even 10,000 would not do."""
    counts = range(FEWEST_FOR_AN_INTERVAL, MOST + 1)
    place = bisect_left(counts, POWER, key=power)
    return counts[place] if place < len(counts) else None


def _miss(shift: float, degrees: int, critical: float) -> float:
    chance = float(nctdtr(degrees, shift, critical))
    # SciPy gives no number far out in the tails, where the outcome is certain.
    return float(shift < critical) if math.isnan(chance) else chance
