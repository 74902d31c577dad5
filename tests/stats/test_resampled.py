import numpy as np
import pytest
from scipy import stats

from gmulab.errors import GmulabError
from gmulab.stats.resampled import resampled_t_test


def test_it_is_the_ordinary_t_test_with_a_wider_variance():
    values = np.random.default_rng(0).normal(0.02, 0.03, 10)
    t = stats.ttest_1samp(values, 0).statistic / np.sqrt(1 + 10 * 20 / 80)
    result = resampled_t_test(values, 0.2)
    assert result.pvalue == pytest.approx(2 * stats.t.sf(t, 9))
    assert resampled_t_test(values - result.low, 0.2).pvalue == pytest.approx(0.05)
    assert result.high - result.mean == pytest.approx(result.mean - result.low)


def test_it_keeps_its_level_on_overlapping_splits_where_the_ordinary_test_does_not():
    rng, corrected, ordinary = np.random.default_rng(0), [], []
    for _ in range(300):
        gain_per_row = rng.normal(size=100)
        differences = [rng.choice(gain_per_row, 20, replace=False).mean() for _ in range(15)]
        corrected.append(resampled_t_test(differences, 0.2).pvalue < 0.05)
        ordinary.append(stats.ttest_1samp(differences, 0).pvalue < 0.05)
    assert np.mean(corrected) < 0.08 < 0.25 < np.mean(ordinary)


def test_degenerate_samples():
    assert resampled_t_test([0, 1e-16, 0], 0.2).pvalue == 1
    assert resampled_t_test([0.1, 0.1], 0.2).pvalue == 0.5
    assert np.isnan(resampled_t_test([0.1], 0.2).pvalue)
    with pytest.raises(GmulabError, match="missing"):
        resampled_t_test([0.1, np.nan], 0.2)
