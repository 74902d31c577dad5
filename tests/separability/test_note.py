"""The two results on the lemma in docs/separability.md."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.separability.lemmas import exact_excess, excess_bounds, sampled_excess


def test_the_counterexample():
    angle, e = 1e-3, np.eye(4)
    bases = np.stack([e[:, :2], np.column_stack([np.cos(angle) * e[0] + np.sin(angle) * e[3], e[2]])])
    sampled = sampled_excess(bases, 400_000, np.random.default_rng(0))
    np.testing.assert_allclose(sampled, np.diag([0, 2 / np.pi]), atol=0.015)
    np.testing.assert_allclose(exact_excess(angles := np.array([angle, np.pi / 2])), [0, 2 / np.pi], atol=1e-4)
    assert excess_bounds(angles)[1] == pytest.approx(0.5, abs=1e-4)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 20))
def test_that_many_quadratic_features_give_plus_and_minus_the_squared_length(first, second, extra):
    rng, dimension = np.random.default_rng(extra), first + second + extra
    bases = [np.linalg.qr(rng.standard_normal((dimension, rank)))[0] for rank in (first, second)]
    weights = rng.standard_normal(((first * (first + 1) + second * (second + 1)) // 2, dimension))
    coordinates = [rng.standard_normal((100, rank)) for rank in (first, second)]
    features = np.vstack([(c @ basis.T @ weights.T) ** 2 for c, basis in zip(coordinates, bases, strict=True)])
    wanted = np.concatenate([sign * (c**2).sum(1) for sign, c in zip((1, -1), coordinates, strict=True)])
    np.testing.assert_allclose(features @ np.linalg.lstsq(features, wanted)[0], wanted, atol=1e-6)
