import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gmulab.stats.bounds import weigh

SAMPLES = st.builds(
    lambda seed, n, mean: np.random.default_rng(seed).normal(mean, 1, n),
    st.integers(0, 10**6),
    st.integers(2, 20),
    st.floats(-3, 3),
)


@given(SAMPLES)
def test_one_bound_is_scipys_test(values):
    for test, oracle in ("student", stats.ttest_1samp), ("wilcoxon", lambda x, m, **k: stats.wilcoxon(x - m, **k)):
        found = weigh(values, 0.5, math.inf, test)
        assert found.inside == pytest.approx(oracle(values, 0.5, alternative="greater").pvalue)
        assert found.outside == pytest.approx(oracle(values, 0.5, alternative="less").pvalue)


@given(SAMPLES)
def test_two_bounds_agree_with_the_interval(values):
    found = weigh(values, -1, 1, "student")
    low, high = stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values))
    assert (found.interval.low, found.interval.high) == pytest.approx((low, high))
    assert (found.inside < 0.025) == (low > -1 and high < 1)
    assert (found.outside < 0.025) == (low > 1 or high < -1)


def test_equal_rounded_values_are_not_certainty():
    found = weigh([1, 1, 1], 0.9, math.inf, "student", resolution=1)
    assert found.inside == pytest.approx(stats.t.sf(0.1 / math.sqrt(1 / 12 / 3), 2))
    assert found.interval.low < 0.9
