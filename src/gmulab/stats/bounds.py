"""Evidence that a mean lies between two bounds, or outside them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

from gmulab.stats.intervals import Interval, mean_interval
from gmulab.stats.paired import paired_test


@dataclass(frozen=True)
class Evidence:
    """One-sided p-values: `inside` is small if the mean is clearly between the bounds, and `outside` if clearly not."""

    interval: Interval
    inside: float
    outside: float


def deviation(sample: np.ndarray, resolution: float) -> float:
    """The sample standard deviation, but at least that of the error from rounding to `resolution`.

    Rounded values may all be equal by chance, and a deviation of zero would then claim certainty.
    """
    return max(float(sample.std(ddof=1)), resolution / math.sqrt(12))


def weigh(values: ArrayLike, above: float, below: float, test: str, resolution: float = 0.0) -> Evidence:
    """Test at least two `values` against each bound, of which one may be infinite, by "student" or "wilcoxon".

    `above` is the lower bound and `below` the upper. With both finite, these are the two one-sided tests of
    equivalence.
    """
    sample = np.asarray(values, dtype=np.float64)
    spread = deviation(sample, resolution)
    error = spread / math.sqrt(len(sample))

    def exceed_zero(margins: np.ndarray) -> float:
        if test == "wilcoxon":
            return paired_test(margins, np.zeros_like(margins), alternative="greater").pvalue
        return float(stdtr(len(margins) - 1, -margins.mean() / error))

    margins = [side for side in (sample - above, below - sample) if np.isfinite(side).all()]
    inside = max(map(exceed_zero, margins))
    outside = min(exceed_zero(-side) for side in margins)
    return Evidence(mean_interval(sample, least_deviation=spread), inside, outside)
