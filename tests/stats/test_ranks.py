import numpy as np
import pytest

from gmulab.errors import GmulabError
from gmulab.stats.ranks import critical_difference, indistinct_groups, mean_ranks


def test_the_best_ranks_first_and_ties_share():
    assert list(mean_ranks([[0.9, 0.5, 0.7], [0.1 + 0.2, 0.3, 0.1]])) == [1.25, 2.25, 2.5]
    with pytest.raises(GmulabError, match="missing"):
        mean_ranks([[0.9, np.nan]])


def test_critical_differences_equal_known_values():
    # With two models and one dataset the formula leaves the normal quantile. The other is Demšar's worked example.
    assert critical_difference(2, 1) == pytest.approx(1.960, abs=1e-3)
    assert critical_difference(4, 14) == pytest.approx(1.25, abs=5e-3)


def test_only_the_largest_groups_are_kept():
    assert indistinct_groups([3, 1, 1.5, 2, 6], 1.0) == [(1, 2), (2, 3)]
    assert indistinct_groups([1, 3], 1.0) == []
