"""Likelihoods, posteriors and Bayes classifiers against brute force."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from gmulab.data.synthetic import draw_problem, generate
from gmulab.data.synthetic.latent_box import log_density
from gmulab.data.synthetic.posteriors import Exponential, LatentLinear


@pytest.mark.parametrize("k", [1, 2, 3])
def test_latent_box_density_matches_quadrature_over_the_box(k):
    rng = np.random.default_rng(k)
    basis, low, sigma = rng.standard_normal((k, 5)), rng.random(k), 0.4
    x = (low + rng.uniform(-0.5, 1, (12, k))) @ basis + sigma * rng.standard_normal((12, 5))
    nodes, weights = (np.reshape(np.meshgrid(*[part] * k), (k, -1)).T for part in np.polynomial.legendre.leggauss(20))
    grid = low + (nodes + 1) / 4
    exponents = -np.square(x[:, None] - grid @ basis).sum(2) / (2 * sigma**2)
    expected = logsumexp(exponents, axis=1, b=(weights / 2).prod(1))
    assert np.allclose(log_density(x, basis, low, low + 0.5, sigma, points=2**14), expected, atol=1e-3)
    assert np.allclose(log_density(x, basis, low, low + 0.5, sigma), expected, atol=0.1)


def test_latent_box_density_is_finite_far_outside_the_box():
    x = np.array([[30.0, -30.0], [-30.0, 30.0], [0.5, 0.5]])
    density = log_density(x, np.eye(2), np.zeros(2), np.ones(2), sigma=1e-6)
    assert density[:2] == pytest.approx(-(29**2 + 30**2) / 2e-12)
    assert density[2] == pytest.approx(np.log(2 * np.pi * 1e-12))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sparse_linear", {"classes": 20, "latents": 25, "d": 10, "sigma": 0, "max_active": 3, "shift": True}),
        ("sparse_linear", {"classes": 7, "latents": 3, "d": 50, "sigma": 0, "max_active": 3, "shift": False}),
        ("fourier", {"d": 100, "terms": 2}),
    ],
)
def test_noiseless_tasks_are_classified_perfectly_from_float32_inputs(name, options):
    test = generate(name, 0, {"test": 500}, **options).splits["test"]
    assert (draw_problem(name, 0, **options).bayes_labels(test.x) == test.y).all()


def test_gaussian_bayes_accuracy_is_that_of_the_mahalanobis_distance():
    task = draw_problem("gaussian", 0, classes=2, d=4, sigma_mu=0.1)
    x, y = task.sample(np.random.default_rng(0), 40_000)
    gap = task.means[0] - task.means[1]
    expected = stats.norm.cdf(np.sqrt(gap @ np.linalg.solve(task.mixing[0].T @ task.mixing[0], gap)) / 2)
    assert 0.55 < expected < 0.99
    assert (task.bayes_labels(x) == y).mean() == pytest.approx(expected, abs=0.01)


def test_with_a_covariance_for_each_class_the_densest_class_wins():
    task = draw_problem("gaussian", 0, classes=3, d=4, sigma_mu=0.1, shared=False)
    x, _ = task.sample(np.random.default_rng(0), 2000)
    pairs = zip(task.means, task.mixing, strict=True)
    densities = [stats.multivariate_normal(mean, mixing.T @ mixing).logpdf(x) for mean, mixing in pairs]
    assert (task.bayes_labels(x) == np.argmax(densities, axis=0)).all()


def test_intractable_tasks_have_no_bayes_classifier():
    options = {"classes": 2, "latents": 2, "d": 3, "sigma": 0.1, "hidden": 4, "shift": False}
    assert draw_problem("sparse_neural", 0, **options).bayes_labels(np.zeros((1, 3))) is None


@pytest.mark.parametrize("sampler", ["exponential", "latent", "map"])
def test_posteriors_are_calibrated_on_their_own_samples(sampler):
    rng = np.random.default_rng(0)
    if sampler == "exponential":
        task = Exponential(rng, classes=3, d=4, spread=2)
    else:
        task = LatentLinear(rng, classes=3, d=4, latents=2, sigma=0.5)
    x, y = task.sample(rng, 6000)
    if sampler == "map":
        y = task.map_labels(rng, x)
    posterior = np.exp(task.map_log_posterior(x) if sampler == "map" else task.log_posterior(x))
    for label, chance in enumerate(posterior.T):
        for group in np.array_split(np.argsort(chance), 4):
            assert (y[group] == label).mean() == pytest.approx(chance[group].mean(), abs=0.04)
