"""The corrected resampled t-test (Nadeau and Bengio, 2003), for scores from repeated splits of one dataset."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from gmulab.errors import GmulabError


@dataclass(frozen=True)
class Resampled:
    """A mean with its 95% interval, and its two-sided p-value. With one split, all but the mean are NaN."""

    mean: float
    low: float
    high: float
    pvalue: float


def resampled_t_test(values: ArrayLike, test_share: float) -> Resampled:
    """Test whether `values` (splits,), usually paired differences, have a mean of zero.

    Splits share rows, so their scores are correlated, and the ordinary t-test finds differences that are not there.
    The correction adds (test rows / training rows) times the sample variance to the variance of the mean.
    """
    sample = np.asarray(values, dtype=float)
    if sample.ndim != 1 or not sample.size or not np.isfinite(sample).all():
        raise GmulabError("the resampled t-test needs one finite value for each split. Is a run missing?")
    if not 0 < test_share < 1:
        raise GmulabError(f"test_share is {test_share}, but it must lie between 0 and 1.")
    mean = float(sample.mean())
    splits = len(sample)
    if splits == 1:
        return Resampled(mean, np.nan, np.nan, np.nan)
    if np.ptp(sample) < 1e-12:
        # Equal values say nothing of the variance, so only their signs are evidence.
        return Resampled(mean, mean, mean, 1.0 if abs(mean) < 1e-12 else 2.0 ** (1 - splits))
    error = float(np.sqrt((1 / splits + test_share / (1 - test_share)) * sample.var(ddof=1)))
    margin = float(stats.t.ppf(0.975, splits - 1)) * error
    return Resampled(mean, mean - margin, mean + margin, float(2 * stats.t.sf(abs(mean) / error, splits - 1)))
