import numpy as np
import pytest
import scipy.optimize
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from gmulab import separability as sep
from gmulab.errors import GmulabError


def separable_by_linear_program(x, y):
    """Whether some weights put every point's own class at least 1 above each other class."""
    one_hot = np.eye(y.max() + 1)
    rows = [np.kron(other - one_hot[own], point) for point, own in zip(x, y, strict=True) for other in one_hot]
    rows = np.array([row for row in rows if row.any()])
    result = scipy.optimize.linprog(np.zeros(rows.shape[1]), rows, -np.ones(len(rows)), bounds=(None, None))
    assert result.status in (0, 2)
    return result.status == 0


def features(seed, classes, width, activation="relu"):
    rng = np.random.default_rng(seed)
    x, y = sep.sample_union(sep.random_subspaces(classes, 12, 3, rng), 60, rng)
    return sep.random_features(x, rng.standard_normal((width, 12)), activation), y


@pytest.mark.parametrize(("classes", "activation", "widths"), [(2, "quadratic", (4, 10)), (3, "relu", (13, 21))])
def test_the_probe_is_perfect_exactly_when_the_points_are_separable(classes, activation, widths):
    answers = []
    for seed in range(30):
        x, y = features(seed, classes, widths[0] + seed % (widths[1] - widths[0]), activation)
        answers.append(separable_by_linear_program(x, y))
        skewed = x * np.logspace(-6, 6, x.shape[1])
        assert (sep.fit_probe(skewed, y).accuracy(skewed, y) == 1) == answers[-1]
    assert 5 < sum(answers) < 25


@pytest.mark.parametrize("bias", [False, True])
def test_a_penalised_probe_is_scikit_learn_s_logistic_regression(bias):
    x, y = features(0, 3, 10)
    scale = np.sqrt(np.mean((x - bias * x.mean(axis=0)) ** 2))
    oracle = LogisticRegression(C=1 / (0.01 * len(y)), fit_intercept=bias, tol=1e-10, max_iter=1000).fit(x / scale, y)
    probe = sep.fit_probe(x, y, bias=bias, ridge=0.01)
    np.testing.assert_allclose(x @ probe.weights + probe.offsets, oracle.decision_function(x / scale), atol=1e-3)


def test_partly_separable_classes_converge_and_stopping_early_is_an_error():
    x, y = load_digits(return_X_y=True)
    x = sep.random_features(x, np.random.default_rng(0).standard_normal((24, 64)), "relu")
    assert sep.fit_probe(x, y).steps < 2000
    with pytest.raises(sep.SolverError, match="did not converge in 5 steps"):
        sep.fit_probe(x, y, max_steps=5)


def test_dead_and_repeated_features_and_any_labels():
    x = np.array([[1, 1, 0], [2, 2, 0], [-1, -1, 0]])
    assert sep.fit_probe(x, ["b", "b", "a"]).predict(x).tolist() == ["b", "b", "a"]
    assert sep.fit_probe(0 * x, [7, 7, 3], bias=True).predict(x).tolist() == [7, 7, 7]
    with pytest.raises(GmulabError, match="two classes"):
        sep.fit_probe(x, [1, 1, 1])
