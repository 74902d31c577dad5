import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from scipy.special import logsumexp

from gmulab.data.synthetic import draw_problem
from gmulab.data.synthetic.trees import ALPHAS, REGIMES


def trees(d=13, branching=3, classes=1, **options):
    return draw_problem("tree", 0, classes=classes, d=d, branching=branching, **options)


def edges(task, label=0):
    """The coordinates of each edge's parent and child."""
    return task.coordinates[label][task.parents], task.coordinates[label][1:]


def parents_and_children(task, n=20_000):
    x, _ = task.sample(np.random.default_rng(0), n, test=True)
    return (x[:, ends] for ends in edges(task))


@given(st.integers(2, 60), st.integers(1, 9))
def test_trees_span_the_coordinates_with_full_branching(d, branching):
    parent, child = edges(trees(d, branching))
    graph = sparse.coo_array((np.ones(d - 1), (parent, child)), shape=(d, d))
    assert sparse.csgraph.connected_components(graph, directed=False)[0] == 1
    assert len(set(child)) == d - 1
    children = sorted(np.unique(parent, return_counts=True)[1])
    assert children[0] <= branching and set(children[1:]) <= {branching}


@pytest.mark.parametrize("branching", [1, 2, 5])
def test_covariance_counts_shared_ancestors(branching):
    task = trees(branching=branching)
    adjacency = np.zeros((13, 13))
    adjacency[edges(task)] = 1
    ancestry = np.linalg.inv(np.eye(13) - adjacency)
    x, _ = task.sample(np.random.default_rng(0), 40_000)
    assert np.allclose(np.cov(x.T), 0.01 * ancestry.T @ ancestry, rtol=0.06, atol=5e-4)


def test_gs_noise_is_skew_normal():
    parent, child = parents_and_children(trees(test="GS"), 1000)
    assert stats.kstest((child - parent).ravel(), stats.skewnorm(4, scale=0.1).cdf).pvalue > 1e-3


@pytest.mark.parametrize(("regime", "spread"), [("GM1", 1), ("GM2", 4), ("MGN", 1)])
@pytest.mark.parametrize("alpha", ["per_sample", "per_edge"])
def test_fresh_coefficients_have_their_spread_and_are_shared_unless_per_edge(regime, spread, alpha):
    task = trees(d=3, branching=2, test=regime, alpha=alpha)
    parent, child = parents_and_children(task, 100_000)
    centre = task.fixed[edges(task)[1]] if regime == "MGN" else 0
    shared = 0 if alpha == "per_edge" else spread**2
    expected = 0.01 * np.array([[1 + spread**2, shared], [shared, 1 + spread**2]])
    assert np.allclose(np.cov((child - centre * parent).T), expected, atol=0.03 * expected.max())


def test_uniform_coefficients_run_from_zero_to_the_spread():
    parent, child = parents_and_children(trees(d=3, branching=2, test="GM2", alpha="uniform"), 100_000)
    assert np.allclose(np.cov((child - 2 * parent).T), 0.01 * (1 + 16 / 12) * np.eye(2), atol=1e-3)


def test_mg_coefficients_are_fixed_and_the_shift_is_only_in_the_test_set():
    task = trees(train="MG", test="MGN")
    x, _ = task.sample(np.random.default_rng(0), 20_000)
    parent, child = edges(task)
    assert np.allclose((x[:, child] - task.fixed[child] * x[:, parent]).std(0), 0.1, rtol=0.03)


@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("alpha", ALPHAS)
def test_bayes_labels_match_numerical_integration(regime, alpha):
    task = trees(d=5, branching=2, classes=4, test=regime, alpha=alpha)
    x, _ = task.sample(np.random.default_rng(0), 40, test=True)
    centre, spread, skewed = REGIMES[regime]
    steps = 2000 if spread else 2
    fresh = ((np.arange(steps) + 0.5) / steps)[:, None, None]
    fresh, log_prior = (fresh, 0) if alpha == "uniform" else (12 * fresh - 6, stats.norm.logpdf(12 * fresh - 6))
    noise = stats.skewnorm(4, scale=0.1) if skewed else stats.norm(scale=0.1)
    densities = []
    for label in range(4):
        parent, child = edges(task, label)
        coefficient = (task.fixed[child] if centre is None else centre) + spread * fresh
        terms = noise.logpdf(x[:, child] - coefficient * x[:, parent])
        terms = terms if alpha != "per_sample" else terms.sum(2, keepdims=True)
        root = stats.norm.logpdf(x[:, task.coordinates[label][0]], scale=0.1)
        densities.append(root + logsumexp(terms + log_prior, axis=0).sum(1))
    # Two classes can have the same density, so compare what the choices attain.
    attained = np.array(densities)[task.bayes_labels(x), np.arange(40)]
    assert np.allclose(attained, np.max(densities, 0), atol=1e-3)
