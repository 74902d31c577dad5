from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from gmulab.stats import paired_test
from gmulab.stats.paired import holm

PUBLISHED = Path(__file__).parents[2] / "config/published"
CELLS = pd.read_csv(PUBLISHED / "gmu_cells.csv", dtype={"table": str})
SUMMARIES = pd.read_csv(Path(__file__).with_name("gmu_summaries.csv"), dtype=str)


def columns(table, metric="accuracy"):
    return CELLS[(CELLS.table == table) & (CELLS.metric == metric)].pivot(
        index="setting", columns="model", values="value"
    )


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9), st.sampled_from(["two-sided", "greater", "less"]))
def test_it_equals_enumerating_the_signs(differences, alternative):
    untied = np.array([d for d in differences if d])
    ranks = stats.rankdata(np.abs(untied))
    sums = np.array([np.dot(signs, ranks) for signs in product([0, 1], repeat=len(untied))])
    greater, less = np.mean(sums >= ranks[untied > 0].sum()), np.mean(sums <= ranks[untied > 0].sum())
    expected = {"greater": greater, "less": less, "two-sided": min(1, 2 * min(greater, less))}[alternative]
    # Tenths added to different bases give differences that are equal only up to rounding.
    base = 0.5 + np.arange(len(differences)) / 7
    result = paired_test(base + np.array(differences) / 10 + 1e-16, base, alternative=alternative)
    assert result.pvalue == pytest.approx(expected)
    assert (result.wins, result.losses, result.ties) == ((untied > 0).sum(), (untied < 0).sum(), differences.count(0))


@pytest.mark.parametrize("model", columns("1").columns.drop("GMU(3)"))
def test_table_1s_printed_summaries(model):
    printed = SUMMARIES[(SUMMARIES.table == "1") & (SUMMARIES.model == model)].set_index("metric").value
    # The paper treats its one zero difference, and its one pair of equal differences, by the usual shortcuts.
    method = {"GMU(4)": "normal", "MLP (norm.)": "table"}.get(model, "exact")
    result = paired_test(columns("1")["GMU(3)"], columns("1")[model], method=method)
    assert [result.wins, result.losses, result.ties] == [int(printed[key]) for key in ("wins", "losses", "ties")]
    digits = ".1e" if "e" in printed["wilcoxon_p"] else ".3f"
    assert format(result.pvalue, digits) == printed["wilcoxon_p"]


@pytest.mark.parametrize(
    ("table", "metric", "gmu", "baseline", "printed"),
    [
        ("4a", "accuracy", "GMU-CNN", "CNN", (9, 2, 0.00488)),
        ("5", "accuracy_tta", "GMU-CNN", "CNN", (7, 2, 0.06445)),
        ("6", "accuracy_tta", "GMU-CNN", "CNN", (7, 2, 0.01953)),
        ("7", "accuracy_tta", "GMU(3)-VGG", "VGG-16", (13, 0, 0.00012)),
    ],
)
def test_table_8s_printed_values(table, metric, gmu, baseline, printed):
    result = paired_test(columns(table, metric)[gmu], columns(table, metric)[baseline], alternative="greater")
    assert (result.wins, result.losses, round(result.pvalue, 5)) == printed


def test_small_gaps_can_count_as_ties():
    result = paired_test([0.501, 0.6, 0.3], [0.5, 0.5, 0.5], tie=0.001)
    assert (result.wins, result.losses, result.ties) == (1, 1, 1)


def test_many_pairs_use_the_normal_approximation():
    a, b = np.random.default_rng(0).integers(20, size=(2, 3000))
    assert paired_test(a, b).pvalue == pytest.approx(stats.wilcoxon(a, b).pvalue)


@pytest.mark.parametrize(
    ("a", "b", "options", "cause"),
    [
        ([1, 2], [1], {}, "one length"),
        ([], [], {}, "not empty"),
        ([np.nan], [1], {}, "finite"),
        ([1], [2], {"alternative": "bigger"}, "alternative"),
        ([1], [2], {"tie": -1}, "tie"),
    ],
)
def test_bad_input_is_named(a, b, options, cause):
    with pytest.raises(ValueError, match=cause):
        paired_test(a, b, **options)


@given(st.lists(st.floats(0, 1), max_size=8))
def test_holm_rejects_what_the_step_down_procedure_rejects(pvalues):
    rejected = set()
    for rank, index in enumerate(np.argsort(pvalues)):
        if pvalues[index] * (len(pvalues) - rank) > 0.3:
            break
        rejected.add(index)
    assert set(np.flatnonzero(holm(pvalues) <= 0.3)) == rejected


@given(st.lists(st.tuples(st.integers(80, 100), st.integers(80, 100)), min_size=1, max_size=12))
def test_scores_that_have_been_through_float32_give_the_same_result(counts):
    a, b = np.array(counts).T / 100
    narrow_a, narrow_b = a.astype(np.float32), b.astype(np.float32)
    for pair in [(narrow_a, narrow_b), (narrow_a, b), (narrow_a.tolist(), narrow_b.tolist())]:
        assert paired_test(*pair) == paired_test(a, b)
        assert paired_test(*pair, tie=0.02) == paired_test(a, b, tie=0.02)


def test_small_true_differences_are_not_taken_for_rounding():
    assert paired_test(np.float32([1e5, 2e-3]), np.float32([9e4, 1e-3])).wins == 2
    assert paired_test([16_000_001, 16_000_002], [16_000_000, 16_000_000]).wins == 2
    assert paired_test([0.7 + 1e-9], [0.7]).wins == 1
