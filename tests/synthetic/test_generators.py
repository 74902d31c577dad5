"""Each generator against a property that its definition implies."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gmulab.data.synthetic import PROBLEMS, draw_problem, generate
from gmulab.data.synthetic.sparse import distinct_supports
from gmulab.errors import GmulabError

OPTIONS = {
    "sparse_linear": {"classes": 8, "latents": 6, "d": 12, "sigma": 0.0, "max_active": 3, "shift": True},
    "fourier": {"d": 40, "terms": 2},
    "subspace_distance": {"d": 10, "rank": 3},
    "sparse_neural": {"classes": 4, "latents": 2, "d": 10, "sigma": 0.0, "hidden": 32, "shift": True},
    "tree": {"classes": 3, "d": 12, "branching": 3},
    "polynomial": {"classes": 3, "d": 4, "degree": 3},
    "gaussian": {"classes": 3, "d": 5, "sigma_mu": 0.5},
}


def problem(name, seed=0, **changes):
    return draw_problem(name, seed, **{**OPTIONS[name], **changes})


def sample(task, n, test=False):
    return task.sample(np.random.default_rng(test), n, test=test)


@pytest.mark.parametrize("name", list(PROBLEMS))
def test_data_depends_on_the_seed_and_not_on_the_other_splits(name):
    data = generate(name, 0, {"train": 60, "validation": 60, "test": 60}, **OPTIONS[name])
    assert len({split.digest for split in data.splits.values()}) == 3
    test = data.splits["test"]
    assert (test.x.dtype, test.y.dtype, test.x.shape) == (np.float32, np.int64, (60, OPTIONS[name]["d"]))
    assert 0 <= test.y.min() < test.y.max() < data.classes
    assert generate(name, 0, {"train": 7, "test": 60}, **OPTIONS[name]).splits["test"].digest == test.digest
    assert generate(name, 1, {"test": 60}, **OPTIONS[name]).splits["test"].digest != test.digest


@pytest.mark.parametrize("name", sorted(set(PROBLEMS) - {"polynomial"}))
def test_classes_are_balanced(name):
    _, y = sample(problem(name), 4000)
    assert stats.chisquare(np.bincount(y)).pvalue > 1e-3


@given(st.integers(0, 2**32), st.integers(1, 25))
def test_supports_are_distinct_up_to_the_last_possible_one(seed, classes):
    masks = distinct_supports(np.random.default_rng(seed), classes, latents=5, max_active=3)
    assert len(np.unique(masks, axis=0)) == classes
    assert set(masks.sum(1)) <= {1, 2, 3}


@pytest.mark.parametrize("shift", [True, False])
def test_sparse_linear_classes_have_their_rank_and_latent_ranges(shift):
    task = problem("sparse_linear", shift=shift)
    (x, y), (test_x, test_y) = sample(task, 3000), sample(task, 3000, test=True)
    for label, active in enumerate(task.active):
        assert np.linalg.matrix_rank(x[y == label]) == active.sum()
        inverse = np.linalg.pinv(task.dictionary[active])
        seen, unseen = x[y == label] @ inverse, test_x[test_y == label] @ inverse
        disjoint = (seen.max(0) < unseen.min(0)) | (unseen.max(0) < seen.min(0))
        assert (disjoint == shift).all()
        both = np.vstack([seen, unseen])
        assert np.allclose(both.min(0), 0, atol=0.02) and np.allclose(both.max(0), 1, atol=0.02)


def test_no_class_trains_on_latent_values_that_another_is_tested_on():
    task = problem("sparse_linear")
    seen, unseen = (sample(task, 3000, test)[0] @ np.linalg.pinv(task.dictionary) for test in (False, True))
    used = task.active.any(0)
    assert ((seen.max(0) > 0.5) != (unseen.max(0) > 0.5))[used].all()


def test_sparse_linear_noise_has_deviation_sigma():
    task = problem("sparse_linear", sigma=0.1)
    x, _ = sample(task, 2000)
    outside = np.linalg.svd(task.dictionary).Vh[6:]
    assert (x @ outside.T).std() == pytest.approx(0.1, rel=0.03)


@pytest.mark.parametrize("shift", [True, False])
def test_sparse_neural_latents_recovered_from_the_inputs_are_disjoint_under_shift(shift):
    # With no more hidden units than coordinates, the network can be inverted.
    task = problem("sparse_neural", hidden=4, shift=shift)

    def latents(test, label):
        x, y = sample(task, 800, test)
        hidden = np.arctanh(x[y == label]) @ np.linalg.pinv(task.second[label])
        return np.arctanh(hidden) @ np.linalg.pinv(task.first[label])

    for label in range(task.classes):
        seen, unseen = latents(False, label), latents(True, label)
        assert (((seen.max(0) < unseen.min(0)) | (unseen.max(0) < seen.min(0))) == shift).all()
        assert min(seen.min(), unseen.min()) > 0 and max(seen.max(), unseen.max()) < 1


@pytest.mark.parametrize("terms", [1, 2, 3])
def test_each_fourier_term_adds_two_dimensions_and_noise_fills_them_all(terms):
    x, y = sample(problem("fourier", terms=terms), 400)
    assert np.linalg.matrix_rank(x[y == 0]) == 2 * terms + 1
    assert np.linalg.matrix_rank(x[y == 1]) == 40
    assert stats.kstest(x[y == 1].ravel(), stats.uniform(-0.5, 1).cdf).pvalue > 1e-3
    assert x[y == 0].var() == pytest.approx(1 / 12, rel=0.1)
    highest = np.sin(10 * terms * np.arange(1, 41) / 40)
    assert np.linalg.matrix_rank(np.vstack([x[y == 0], highest])) == 2 * terms + 1


def test_subspace_labels_split_the_least_squares_residuals():
    task = problem("subspace_distance")
    x, y = sample(task, 500)
    residuals = np.linalg.lstsq(task.basis.T, x.T)[1]
    assert residuals[y == 0].max() < residuals[y == 1].min()


def test_polynomial_labels_follow_the_largest_polynomial():
    task = problem("polynomial")
    x, y = sample(task, 200)
    scores = [sum(np.polyval([*w[j, ::-1], 0], x[:, j]) for j in range(4)) for w in task.coefficients]
    assert (np.argmax(scores, 0) == y).all()


@pytest.mark.parametrize("shared", [True, False])
def test_gaussian_classes_have_their_covariance_and_unit_scale(shared):
    task = problem("gaussian", shared=shared)
    assert (task.mixing[0] == task.mixing[2]).all() == shared
    x, y = sample(task, 60_000)
    for label in range(3):
        assert np.allclose(x[y == label].mean(0), task.means[label], atol=0.04)
        assert np.allclose(np.cov(x[y == label].T), task.mixing[label].T @ task.mixing[label], atol=0.06)
    wide = problem("gaussian", d=200, sigma_mu=0.1, classes=20)
    assert sample(wide, 4000)[0].std() == pytest.approx(1, abs=0.05)
    assert wide.means.std() / wide.mixing.max() == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize(
    ("name", "changes", "remedy"),
    [
        ("sparse_linear", {"classes": 42}, "Raise latents"),
        ("sparse_linear", {"max_active": 7}, "Raise latents"),
        ("fourier", {"d": 5}, "Raise d above 5"),
        ("subspace_distance", {"rank": 10}, "Raise d"),
        ("tree", {"test": "GM3"}, 'did you mean "GM'),
    ],
)
def test_impossible_tasks_are_refused(name, changes, remedy):
    with pytest.raises(GmulabError, match=remedy):
        problem(name, **changes)


def test_an_unknown_task_suggests_a_known_one():
    with pytest.raises(GmulabError, match='did you mean "tree"'):
        generate("trees", 0, {"train": 1})
