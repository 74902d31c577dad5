import numpy as np
import pytest
import scipy.integrate
import scipy.linalg
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from gmulab import separability as sep
from gmulab.errors import GmulabError
from gmulab.separability import lemmas, spectrum
from gmulab.separability.bounds import one_against_rest
from gmulab.separability.thresholds import projection_separates

angle_lists = st.lists(st.floats(0, np.pi / 2), min_size=1, max_size=5)


@given(angle_lists)
def test_chosen_angles_are_measured_back_and_satisfy_lemma_b2(angles):
    bases = sep.subspaces_at_angles(angles, 11, np.random.default_rng(0))
    np.testing.assert_allclose(sep.principal_angles(*bases), sorted(angles), atol=1e-13)
    assert lemmas.projection_spectrum_error(bases) < 1e-13


def test_angles_between_unequal_skewed_bases_match_scipy():
    first, second = np.hsplit(np.random.default_rng(0).standard_normal((9, 7)), [5])
    np.testing.assert_allclose(sep.principal_angles(first, second), scipy.linalg.subspace_angles(first, second)[::-1])


@pytest.mark.parametrize("noise", [0, 0.3])
def test_samples_have_the_stated_covariance(noise):
    rng = np.random.default_rng(0)
    bases = sep.random_subspaces(3, 5, 2, rng)
    x, y = sep.sample_union(bases, 20_000, rng, noise)
    for label, basis in enumerate(bases):
        np.testing.assert_allclose(np.cov(x[y == label].T), basis @ basis.T + noise**2 * np.eye(5), atol=0.03)


@pytest.mark.parametrize(("rank", "width"), [(1, 232), (4, 10_524), (10, 166_950)])
def test_the_theorem_for_orthogonal_subspaces(rank, width):
    assert sep.reconstructed_theorem_width([np.pi / 2] * rank) == pytest.approx(width, abs=1)


def test_the_corollary_enlarges_the_rank_and_shares_out_delta():
    orthogonal = np.hsplit(np.eye(8, 6), 3)
    assert sep.reconstructed_corollary_width(orthogonal, 0.06) == sep.reconstructed_theorem_width([np.pi / 2] * 4, 0.02)
    pair = sep.subspaces_at_angles([0.3, 1.0], 4, np.random.default_rng(0))
    assert sep.reconstructed_corollary_width(pair, 0.1) == sep.reconstructed_theorem_width([0.3, 1.0], 0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sep.reconstructed_theorem_width([0, 1]), "subspaces meet"),
        (lambda: sep.reconstructed_theorem_width([45]), "radians"),
        (lambda: sep.reconstructed_theorem_width([1], delta=0), "probability"),
        (lambda: sep.reconstructed_corollary_width(np.hsplit(np.eye(6), 3)), "8 dimensions"),
        (lambda: sep.subspaces_at_angles([1, 1], 3, np.random.default_rng(0)), "at least 4 dimensions"),
        (lambda: sep.random_subspaces(2, 3, 4, np.random.default_rng(0)), "rank must be"),
        (lambda: sep.random_features(np.eye(2), np.eye(2), "rellu"), 'did you mean "relu"'),
    ],
)
def test_impossible_requests_are_refused(call, message):
    with pytest.raises(GmulabError, match=message):
        call()


@pytest.mark.parametrize("degrees", [1, 2, 10])
def test_lemma_b1_against_the_integral_of_the_minimum_s_survival(degrees):
    smaller = scipy.integrate.quad(lambda t: scipy.stats.chi2.sf(t, degrees) ** 2, 0, np.inf)[0]
    assert lemmas.expected_extremes(degrees) == pytest.approx((smaller, 2 * degrees - smaller))


@pytest.mark.parametrize("degrees", [[90, 90], [30, 30, 30], [10, 90, 90], [20, 40, 60, 80]])
def test_quadrature_and_sampling_agree_on_the_conditional_moment(degrees):
    rng, angles = np.random.default_rng(0), np.radians(degrees)
    sampled = lemmas.sampled_excess(sep.subspaces_at_angles(angles, 8, rng), 400_000, rng)
    np.testing.assert_allclose(sampled, np.diag(lemmas.exact_excess(angles)), atol=0.02)


@given(st.lists(st.floats(0.01, np.pi / 2), min_size=1, max_size=5))
def test_lemma_b4_holds_for_the_mean_eigenvalue(angles):
    low, high = lemmas.excess_bounds(np.array(angles))
    assert low <= lemmas.exact_excess(np.array(angles)).mean() <= high


def test_lemmas_b3_and_b4_fail_for_unequal_angles():
    angles = np.radians([20, 40, 60, 80])
    (low, high), excess = lemmas.excess_bounds(angles), lemmas.exact_excess(angles)
    assert excess[0] < low < high < excess[-1]


def test_counts_are_shares_of_the_norm_and_not_of_its_square():
    values = spectrum.singular_values(np.diag([3.0, 4.0, 0.0])[:, :2])
    assert [spectrum.values_needed(values, share) for share in (0.79, 0.81, 1)] == [1, 2, 2]


def test_class_geometry_recovers_planted_angles():
    rng = np.random.default_rng(0)
    x, y = sep.sample_union(sep.subspaces_at_angles(np.radians([30, 80]), 6, rng), 50, rng)
    assert spectrum.class_geometry(x, y, 2) == pytest.approx({"captured": 1, "smallest_angle": 30, "mean_angle": 55})


def test_the_lemmas_constants_give_the_theorems():
    angles = np.radians([20, 50, 70])
    width, (low, _) = sep.reconstructed_theorem_width(angles), lemmas.excess_bounds(angles)
    # The proof needs each of two tails, at δ/2, to stay within the excess. It rounds γ1 up to γ2 in one small term.
    assert 0.98 * width * low < lemmas.tail_bound(3, width, 0.025) < width * low


@given(st.integers(1, 3), st.integers(1, 400), st.integers(0, 99))
def test_the_proofs_classifier_is_judged_as_by_its_definition(rank, width, seed):
    bases = sep.random_subspaces(2, 7, rank, np.random.default_rng(seed))
    weights = np.random.default_rng(seed).standard_normal((width, 7))
    v = sep.projection_classifier(weights, *bases)
    first, second = (np.linalg.eigvalsh((weights @ basis).T * v @ (weights @ basis)) for basis in bases)
    if width >= rank:
        assert projection_separates(bases, width, np.random.default_rng(seed)) == (first.min() > 0 > second.max())


def test_the_corollarys_pairs_hold_each_class_and_the_rest():
    bases = sep.random_subspaces(4, 20, 2, np.random.default_rng(0))
    pairs = list(one_against_rest(bases))
    for index, pair in enumerate(pairs):
        np.testing.assert_allclose(pair.mT @ pair, [np.eye(6)] * 2, atol=1e-12)
        assert all(
            sep.principal_angles(basis, pair[int(other != index)]).max() < 1e-10 for other, basis in enumerate(bases)
        )
    widths = [sep.reconstructed_theorem_width(sep.principal_angles(*pair), 0.05 / 4) for pair in pairs]
    assert max(widths) == sep.reconstructed_corollary_width(bases)


def test_the_second_moment_of_two_lines_at_right_angles():
    # Here a² is the larger of two χ² variables, whose mean is 1 + 2/π and whose mean square is 3 + 8/π.
    tail, moment = lemmas.bernstein_ratios(np.eye(2)[:, :, None], np.random.default_rng(0))
    variance = 3 + 8 / np.pi - (1 + 2 / np.pi) ** 2
    assert moment == pytest.approx(variance / 8, rel=0.1)
    assert tail == pytest.approx(1.645 * np.sqrt(100 * variance) / lemmas.tail_bound(1, 100, 0.05), rel=0.25)
