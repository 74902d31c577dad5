import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression

from gmulab.data.synthetic.posteriors import Exponential
from gmulab.nn import GMU
from gmulab.studies.synthetic.theory.posteriors import divergence, divergences, minimise_cross_entropy
from gmulab.studies.synthetic.theory.variation import closed_form, simulate


@pytest.fixture(scope="module")
def variation():
    rows = simulate(None, dimensions=[10, 20, 50], orders=[0, 3, 8], intrinsic_dimension=10, pairs=20_000, seed=0)
    return pd.DataFrame(rows).pivot(index=["dataset", "metric", "d"], columns="order", values="value")


@pytest.fixture(scope="module")
def kl():
    sampling = {"classes": 3, "d": 5, "latents": 2, "sigma": 0.5, "spread": 2}
    rows = divergences(None, sampling=sampling, train_sizes=[300, 20_000], test_size=2000, iterations=100, seed=0)
    return pd.DataFrame(rows).pivot(index=["dataset", "setting", "model"], columns="train_size", values="value")


@given(st.integers(1, 2000))
def test_the_closed_form_is_a_chi_variables_and_falls_with_the_dimension(d):
    """Theorem 4."""
    assert closed_form(d) == pytest.approx(stats.chi(d).std() / stats.chi(d).mean(), rel=1e-6)
    assert closed_form(d + 1) < closed_form(d)


@pytest.mark.parametrize("dataset", ["full_rank", "low_dimension"])
def test_the_simulation_meets_the_closed_form(variation, dataset):
    assert np.allclose(variation.loc[dataset, "variation"], variation.loc[dataset, "closed_form"], rtol=0.02)


def test_simulated_variation_falls_with_the_dimension_and_rises_with_the_order(variation):
    """Theorem 4 and Corollary 4.1."""
    found = variation.loc["full_rank", "variation"].to_numpy()
    assert (np.diff(found, axis=0) < 0).all()
    assert (np.diff(found, axis=1) > 0).all()


def test_with_a_low_intrinsic_dimension_the_ambient_one_does_not_matter(variation):
    """Proposition 4."""
    expected = [stats.chi(10 - k).std() / stats.chi(10 - k).mean() for k in (0, 3, 8)]
    assert np.allclose(variation.loc["low_dimension", "variation"], expected, rtol=0.02)


@pytest.mark.parametrize("order", [0, 7])
def test_the_layers_own_distances_vary_as_the_corollary_says(order):
    torch.manual_seed(0)
    distances = GMU(12, 1, order, bias=False, activation="identity")(torch.randn(20_000, 12)).detach().sqrt()
    assert (distances.std() / distances.mean()).item() == pytest.approx(closed_form(12 - order), rel=0.02)


def test_the_fit_reaches_the_minimum_that_newtons_method_finds():
    rng = np.random.default_rng(0)
    x, y = Exponential(rng, classes=3, d=4, spread=2).sample(rng, 500)
    layer = torch.nn.Linear(4, 3, dtype=torch.float64)
    minimise_cross_entropy(layer, torch.from_numpy(x), torch.from_numpy(y), 200)
    expected = LogisticRegression(C=1e8, solver="newton-cholesky", tol=1e-10).fit(x, y).predict_proba(x)
    assert np.allclose(layer(torch.from_numpy(x)).softmax(1).detach(), expected, atol=2e-3)


def test_divergence_is_scipys_relative_entropy():
    p, q = np.random.default_rng(0).dirichlet(np.ones(4), (2, 10))
    assert divergence(np.log(p), np.log(q)) == pytest.approx(stats.entropy(p, q, axis=1).mean())


@pytest.mark.parametrize(
    ("case", "matched", "other"),
    [
        (("eci", "exact"), "Perceptron layer", "GMU layer"),
        (("cl_scm_map_labels", "map"), "GMU layer", "Perceptron layer"),
    ],
)
def test_only_the_matching_layer_recovers_the_posterior(kl, case, matched, other):
    """Propositions 1 and 2."""
    assert kl.loc[(*case, matched), 20_000] < min(0.002, kl.loc[(*case, matched), 300] / 10)
    assert kl.loc[(*case, other), 20_000] > 0.01


def test_the_gmu_layer_stops_short_of_the_exact_posterior(kl):
    assert 0.002 < kl.loc[("cl_scm", "exact", "GMU layer"), 20_000] < 0.05
