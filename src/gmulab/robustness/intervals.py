"""95% intervals from which images a model got right. They allow only for chance in the choice of test images."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from gmulab.corruptions.suites import IDENTITY

# Hendrycks and Dietterich set these four aside for tuning, so published means do not include them.
_EXTRA = ["gaussian_blur", "saturate", "spatter", "speckle_noise"]
VALIDATION = {"mnist": [], "cifar": _EXTRA, "imagenet": _EXTRA}


def share_interval(accuracy: float, images: int) -> tuple[float, float]:
    """Wilson's interval."""
    low, high = stats.binomtest(round(accuracy * images), images).proportion_ci(method="wilson")
    return float(low), float(high)


def mean_interval(values: np.ndarray, least: float) -> tuple[float, float]:
    """Student's interval for the mean of `values` (images,), which lie between `least` and 1."""
    count = len(values)
    if count < 2:
        return least, 1.0
    # If all the values are equal, their deviation is zero, but a few images cannot prove certainty. We then use the
    # deviation that they would have if one more image had differed from them by 1.
    deviation = max(values.std(ddof=1), 1 / np.sqrt(count + 1) if np.ptp(values) == 0 else 0)
    half = stats.t.ppf(0.975, count - 1) * deviation / np.sqrt(count)
    return float(max(least, values.mean() - half)), float(min(1, values.mean() + half))


def standard(corruptions: Sequence[str] | pd.Series, suite: str) -> np.ndarray:
    """Which of `corruptions` count towards the suite's own mean."""
    return ~np.isin(corruptions, [*VALIDATION[suite], IDENTITY, "clean"])
