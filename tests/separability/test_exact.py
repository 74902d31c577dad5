import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.phase_diagram import general_solver
from gmulab import separability as sep
from gmulab.errors import GmulabError
from gmulab.separability import exact
from gmulab.separability.thresholds import draw_trial, exact_thresholds, first_true, projection_threshold

seeds = st.integers(0, 2**32)


def problem(seed, width, rank, dimension=12, count=2):
    rng = np.random.default_rng(seed)
    return rng.standard_normal((width, dimension)), sep.random_subspaces(count, dimension, rank, rng)


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
def test_agrees_with_a_general_solver_around_the_threshold():
    answers = []
    for seed in range(60):
        weights, bases = problem(seed, width=8 + seed % 8, rank=4)
        answers.append(sep.is_separable(weights, *bases))
        assert answers[-1] == general_solver(weights, *bases)
    assert 15 < sum(answers) < 45


@given(seeds, st.integers(1, 5))
def test_the_hyperplane_splits_sampled_points(seed, rank):
    weights, bases = problem(seed, rank * (rank + 1), rank)
    x, y = sep.sample_union(bases, 200, np.random.default_rng(seed))
    scores = (x @ weights.T) ** 2 @ sep.separating_hyperplane(weights, *bases)
    assert (np.sign(scores) == 1 - 2 * y).all()


@given(seeds, st.integers(4, 12))
def test_the_answer_ignores_row_lengths_the_choice_of_basis_and_the_order(seed, width):
    weights, (first, second) = problem(seed, width, 3)
    rng = np.random.default_rng(seed)
    stretched = np.vstack([weights * 10.0 ** rng.integers(-30, 30, (width, 1)), np.zeros(12), weights[:2]])
    redundant = second @ rng.standard_normal((3, 5))
    assert sep.is_separable(stretched, redundant, first * [1e-20, 1, 1e9]) == sep.is_separable(weights, first, second)


def test_squaring_alone_merges_the_diagonals_and_a_rotation_splits_them():
    diagonals = [[1], [1]], [[1], [-1]]
    assert sep.is_separable(np.eye(2), *diagonals) is False
    assert sep.is_separable([[1, 1], [1, -1]], *diagonals) is True


@given(seeds, st.sampled_from([0, 1, 12, 200]))
def test_subspaces_that_meet_or_are_mapped_together_never_separate(seed, width):
    weights, (first, second) = problem(seed, width, 3)
    assert not sep.is_separable(weights, first, np.column_stack([second, first.sum(axis=1)]))
    for lost in (first[:, 0], first[:, 0] - second[:, 1]):
        blind = weights - np.outer(weights @ lost, lost) / (lost @ lost)
        assert not sep.is_separable(blind, first, second)


@pytest.mark.parametrize("degrees", [1e-5, 0.5, 90])
def test_r_times_r_plus_one_units_suffice_at_any_angle(degrees):
    rng = np.random.default_rng(0)
    for _ in range(10):
        bases = sep.subspaces_at_angles(np.radians([degrees, 45, 90]), 8, rng)
        assert sep.is_separable(rng.standard_normal((12, 8)), *bases)


def test_one_against_all_classifies_every_subspace():
    weights, bases = problem(0, 24, 3, dimension=8, count=4)
    x, y = sep.sample_union(bases, 200, np.random.default_rng(0))
    positive = (x @ weights.T) ** 2 @ sep.one_against_all(weights, bases).T > 0
    assert (positive == np.eye(4, dtype=bool)[y]).all()
    assert sep.one_against_all(weights[:4], bases) is None


def test_a_solver_that_fails_or_runs_out_of_steps_is_an_error(monkeypatch):
    weights, bases = problem(0, 30, 3)
    with monkeypatch.context() as patch:
        patch.setattr(exact, "MAX_STEPS", 0)
        with pytest.raises(sep.SolverError, match="no verdict"):
            sep.is_separable(weights, *bases)

    def fail(*args, **options):
        raise np.linalg.LinAlgError("no convergence")

    monkeypatch.setattr(scipy.linalg, "lstsq", fail)
    with pytest.raises(sep.SolverError, match="no convergence"):
        sep.is_separable(weights, *bases)


@pytest.mark.parametrize(
    ("weights", "basis", "message"),
    [
        (np.ones(3), np.eye(3, 1), "must be a matrix"),
        (np.full((4, 3), np.nan), np.eye(3, 1), "must be finite"),
        (np.ones((4, 3)), np.eye(1, 3), "one direction per column"),
        (np.ones((4, 3)), np.zeros((3, 2)), "only the origin"),
    ],
)
def test_bad_input_is_named(weights, basis, message):
    with pytest.raises(GmulabError, match=message):
        sep.is_separable(weights, basis, np.ones((3, 1)))


@given(st.integers(1, 40), st.integers(0, 45), st.integers(0, 45))
def test_the_search_finds_the_switch_from_any_guess(length, switch, guess):
    assert first_true(lambda value: value >= switch, range(length), guess) == min(switch, length)


def test_thresholds_give_the_answers_of_solving_every_cell():
    widths = range(8, 14)
    thresholds = list(exact_thresholds(8, 4, widths, trials=12))
    for trial, threshold in enumerate(thresholds):
        bases, rng = draw_trial(8, 4, trial)
        weights = rng.standard_normal((13, 8))
        cells = [sep.is_separable(weights[:width], *bases) for width in widths]
        assert cells == [threshold is not None and width >= threshold for width in widths]
    assert None in thresholds
    assert len(set(thresholds)) > 2


def test_the_projection_classifier_separates_at_its_threshold():
    bases, rng = draw_trial(16, 4, 0)
    width = projection_threshold(bases, rng)
    weights = draw_trial(16, 4, 0)[1].standard_normal((width, 16))
    x, y = sep.sample_union(bases, 2000, rng)
    assert (np.sign((x @ weights.T) ** 2 @ sep.projection_classifier(weights, *bases)) == 1 - 2 * y).all()
    with pytest.raises(GmulabError, match="every width"):
        projection_threshold(bases[[0, 0]], rng, limit=50)
