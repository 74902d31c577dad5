"""Means with 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from gmulab.errors import GmulabError

RESAMPLES = 10_000
# A bootstrap interval cannot reach outside the range of the values. With fewer values than this, that range contains
# the true median less than 95% of the time.
FEWEST_TO_RESAMPLE = 6


@dataclass(frozen=True)
class Interval:
    """The mean of `n` values. Where there is no interval, `low` and `high` are NaN and `note` says why."""

    mean: float
    low: float
    high: float
    n: int
    note: str = ""


def mean_interval(values: ArrayLike, *, least_deviation: float = 0.0) -> Interval:
    """Student's interval. It suits a handful of seeds, for which a bootstrap would be far too narrow."""
    sample = _sample(values)
    none = _without_interval(sample)
    if none is not None:
        return none
    mean = float(sample.mean())
    n = len(sample)
    half = float(stdtrit(n - 1, 0.975) * max(sample.std(ddof=1), least_deviation)) / math.sqrt(n)
    return Interval(mean, mean - half, mean + half, n)


def bootstrap_interval(values: ArrayLike, *, seed: int = 0) -> Interval:
    """A percentile bootstrap, for a mean across datasets or settings. It depends on `seed` and on no other state."""
    sample = _sample(values)
    none = _without_interval(sample)
    if none is not None:
        return none
    n = len(sample)
    if n < FEWEST_TO_RESAMPLE:
        return mean_interval(sample)
    means = np.random.default_rng(seed).choice(sample, (RESAMPLES, n)).mean(axis=1)
    # Hesterberg's expanded percentiles make up for the plain bootstrap's narrowness in small samples.
    tail = math.erfc(stdtrit(n - 1, 0.975) * math.sqrt(n / (n - 1) / 2)) / 2
    low, high = np.quantile(means, [tail, 1 - tail])
    return Interval(float(sample.mean()), float(low), float(high), n)


def _sample(values: ArrayLike) -> np.ndarray:
    sample = np.asarray(values, dtype=np.float64)
    if sample.ndim != 1 or not len(sample):
        raise GmulabError(f"an interval needs a flat list of at least one value, not the shape {sample.shape}")
    return sample


def _without_interval(sample: np.ndarray) -> Interval | None:
    if not np.isfinite(sample).all():
        return Interval(sum(sample.tolist()) / len(sample), math.nan, math.nan, len(sample), "a value is not finite")
    if len(sample) == 1:
        return Interval(float(sample[0]), math.nan, math.nan, 1, "one value gives no interval")
    return None
