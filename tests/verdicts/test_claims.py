"""Verdicts on made-up metrics whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from gmulab.config.claims import Claim, Papers
from gmulab.config.overlays import Overlay, validate
from gmulab.errors import GmulabError
from gmulab.verdicts.rule import corrected, judge

BASE = {"text": "", "source": "", "study": "vision", "a": {"model": "a"}, "b": {"model": "b"}}


def metrics(seed=0, seeds=5, noise=0.002, **means):
    rng = np.random.default_rng(seed)
    rows = [
        {"dataset": "toy", "setting": setting, "model": model, "seed": n, "value": rng.normal(mean, noise)}
        for model, mean in means.items()
        for setting in ("clean", "x[1]", "x[2]")
        for n in range(seeds)
    ]
    return pd.DataFrame(rows)


def finding(rows, **keys):
    return judge(Claim(**BASE | keys), rows if "metric" in rows else rows.assign(dataset="toy", metric="accuracy"))


def verdict(rows, **keys):
    return corrected([dict(vars(finding(rows, **keys)))])[0]["verdict"]


@pytest.mark.parametrize(
    ("gap", "noise", "bounds", "expected"),
    [
        (0.1, 0.002, {"above": 0}, "supported"),
        (-0.1, 0.002, {"above": 0}, "contradicted"),
        (0.0, 0.002, {"above": 0}, "inconclusive"),
        (0.1, 0.002, {"below": 0}, "contradicted"),
        (0.0, 0.002, {"above": -0.02, "below": 0.02}, "supported"),
        (0.1, 0.002, {"above": -0.02, "below": 0.02}, "contradicted"),
        # Finding no difference in noisy data does not show that there is none.
        (0.0, 0.1, {"above": -0.02, "below": 0.02}, "inconclusive"),
        (0.0, 0.1, {"above": 0, "margin": 0.02}, "inconclusive"),
        (0.0, 0.002, {"above": 0, "margin": 0.02}, "no difference"),
        (0.005, 0.002, {"below": 0, "margin": 0.02}, "no difference"),
        # However sure the sign is, an interval inside the margin is no difference.
        (0.015, 0.002, {"above": 0, "margin": 0.02}, "no difference"),
        (-0.015, 0.002, {"above": 0, "margin": 0.02}, "no difference"),
        (0.02, 0.002, {"above": 0, "margin": 0.02}, "supported"),
        (-0.02, 0.002, {"above": 0, "margin": 0.02}, "contradicted"),
    ],
)
def test_verdicts(gap, noise, bounds, expected):
    assert verdict(metrics(noise=noise, a=0.5 + gap, b=0.5), **bounds) == expected


def test_the_effect_is_a_paired_test_of_each_seeds_mean():
    rows = metrics(noise=0.05, a=0.55, b=0.5)
    a, b = (
        rows[(rows.model == model) & (rows.setting != "clean")].groupby("seed").value.mean() for model in ("a", "b")
    )
    oracle = stats.ttest_rel(a, b)
    for choice in {"without": {"setting": "clean"}}, {"where": {"setting": "x[*]"}}:
        found = finding(rows, above=0, **choice)
        assert (found.effect, found.pvalue, found.n) == pytest.approx(((a - b).mean(), oracle.pvalue, 5))
        assert (found.low, found.high) == pytest.approx(oracle.confidence_interval())


def test_a_claim_is_as_weak_as_its_weakest_part():
    rivals = {"b": {"model": ["b", "c"]}, "each": ["model"], "above": 0}
    assert verdict(metrics(a=0.6, b=0.1, c=0.5), **rivals) == "supported"
    beaten = metrics(a=0.6, b=0.1, c=0.7)
    found, alone = finding(beaten, **rivals), finding(beaten, b={"model": "c"}, above=0)
    assert (found.verdict, found.part) == ("contradicted", "c")
    assert (found.effect, found.pvalue) == pytest.approx((alone.effect, 2 * alone.pvalue))


def test_a_tie_with_one_rival_does_not_hide_a_loss_to_another():
    rivals = {"b": {"model": ["b", "c"]}, "each": ["model"], "above": 0, "margin": 0.1}
    assert verdict(metrics(a=0.6, b=0.6, c=0.1), **rivals) == "no difference"
    assert verdict(metrics(a=0.6, b=0.6, c=0.75), **rivals) == "contradicted"


def of_values(**gaps):
    """Metrics in which `a` leads each rival by the given gap on each seed."""
    rows = [
        {"setting": "", "model": rival, "seed": seed, "value": -gap}
        for rival, values in gaps.items()
        for seed, gap in enumerate(values)
    ]
    rows += [{"setting": "", "model": "a", "seed": seed, "value": 0.0} for seed in range(len(rows) // len(gaps))]
    return pd.DataFrame(rows)


def test_a_claim_with_parts_shows_its_smallest_effect_even_if_another_is_less_sure():
    rows = of_values(b=[0.10, 0.11, 0.12], c=[0.2, 0.3, 0.4])
    rivals = {"b": {"model": ["b", "c"]}, "each": ["model"]}
    above, below = finding(rows, above=0, **rivals), finding(rows, below=1, **rivals)
    assert (above.part, above.effect) == ("b", pytest.approx(0.11))
    assert (below.part, below.effect) == ("c", pytest.approx(0.3))


def test_one_tie_does_not_speak_for_parts_that_pass_the_margin():
    rows = of_values(b=[-0.002, 0.0, 0.001], c=[-0.01, 0.02, 0.05])
    rivals = {"b": {"model": ["b", "c"]}, "each": ["model"], "above": 0, "margin": 0.03}
    assert verdict(rows, **rivals) == "inconclusive"
    assert "1 no difference, 1 inconclusive" in finding(rows, **rivals).note


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(-0.05, 0.05), min_size=3, max_size=8).filter(lambda gaps: np.std(gaps) > 0.001))
def test_the_verdict_can_be_read_from_the_interval(gaps):
    low, high = stats.ttest_1samp(gaps, 0).confidence_interval()
    inside = low > -0.02 and high < 0.02
    expected = "no difference" if inside else "supported" if low > 0 else "contradicted" if high < 0 else "inconclusive"
    assert verdict(of_values(b=gaps), above=0, margin=0.02) == expected


def test_no_difference_does_not_depend_on_the_rest_of_the_family():
    rows = [{"verdict": "no difference", "pvalue": 0.04, "note": ""} for _ in range(3)]
    assert {row["verdict"] for row in corrected(rows)} == {"no difference"}


@pytest.mark.parametrize(
    ("gap", "at_least", "expected"),
    [(-0.1, 0.4, "contradicted"), (-0.1, 0.6, "inconclusive"), (0.1, 0.6, "supported")],
)
def test_a_missed_premise_contradicts_nothing(gap, at_least, expected):
    premises = [{"text": "b's score", "where": {"model": "b"}, "at_least": at_least}]
    rows = metrics(a=0.5 + gap, b=0.5)
    assert verdict(rows, above=0, premises=premises) == expected
    assert ("is at least 0.6, but it is 0.5" in finding(rows, above=0, premises=premises).note) == (at_least == 0.6)


def test_two_seeds_give_their_values_and_no_interval():
    found = finding(of_values(b=[0.5, 0.501]), above=0)
    assert found.verdict == "inconclusive" and np.isnan([found.low, found.high, found.pvalue]).all()
    assert "0.5, 0.501" in found.note


def test_an_effect_as_large_as_the_margin_is_rarely_called_none():
    found = [verdict(metrics(seed, 4, 0.03, a=0.52, b=0.5), above=0, margin=0.02) for seed in range(200)]
    assert found.count("no difference") + found.count("contradicted") <= 10 < found.count("supported")


def test_false_verdicts_are_as_rare_as_promised():
    wrong = [verdict(metrics(seed, 3, 0.05, a=0.5, b=0.5), above=0) != "inconclusive" for seed in range(200)]
    assert stats.binomtest(sum(wrong), 200, 0.05).pvalue > 0.01


def test_correction_counts_only_the_claims_that_were_tested():
    rows = [{"verdict": "supported", "pvalue": pvalue, "note": ""} for pvalue in (0.01, 0.03, 0.04, np.nan)]
    assert [row["verdict"] for row in corrected(rows)] == ["supported", "inconclusive", "inconclusive", "supported"]
    assert [row["holm_pvalue"] for row in rows[:3]] == pytest.approx([0.03, 0.06, 0.06])
    assert [bool(row["note"]) for row in rows] == [False, True, True, False]


def curves(**first):
    """Scores that jump from 0 to 1 at each model's first width for each seed, or never if that is None."""
    return pd.DataFrame(
        {"setting": f"width={w}", "model": model, "seed": seed, "width": w, "value": float(w >= (needed or 99))}
        for model, widths in first.items()
        for seed, needed in enumerate(widths)
        for w in (8, 16, 32, 64)
    )


def test_a_ratio_of_the_widths_that_reach_a_score():
    found = finding(curves(a=[8, 16], b=[32, None]), reach=0.99, effect="ratio", below=1)
    assert found.effect == pytest.approx(stats.gmean([8 / 32, 16 / 128]))


@pytest.mark.parametrize(
    ("a", "b", "above", "expected"),
    [
        (64, 32, 0.3, "supported"),
        (None, None, 0.3, "inconclusive"),
        (None, 64, None, "inconclusive"),
        (64, None, 0.3, "inconclusive"),
        (64, None, None, "supported"),
        (None, 8, 0.3, "contradicted"),
    ],
)
def test_a_width_that_was_never_reached_is_only_a_bound(a, b, above, expected):
    assert verdict(curves(a=[a] * 5, b=[b] * 5), reach=0.99, effect="ratio", above=above, below=3) == expected


def test_an_exact_claim_fails_on_one_value():
    rows = metrics(seeds=1, noise=0, a=0.5).assign(value=[0.5, 1.2, 0.7])
    found = finding(rows, b=None, each=["setting"], test="exact", below=1)
    assert (found.verdict, found.effect, found.part, found.low, found.high) == ("contradicted", 1.2, "x[1]", 0.5, 1.2)
    assert verdict(rows, b=None, each=["setting"], test="exact", below=1.3) == "supported"


def test_what_cannot_be_judged():
    rows = metrics(a=0.9, b=0.1)
    for absent in {"datasets": ["mnist"]}, {"where": {"overlay": 1}}, {"b": {"model": "c"}}:
        assert verdict(rows, above=0, **absent) == "not run"
    assert verdict(metrics(seeds=1, a=0.9, b=0.1), above=0) == "inconclusive"
    assert verdict(rows.assign(value=[np.nan, *rows.value[1:]]), above=0) == "inconclusive"


def test_a_misspelt_filter_does_not_pass_in_silence():
    rows = metrics(a=0.9, b=0.1)
    assert finding(rows, above=0, a={"model": "aa"}).note == "No result has the model aa."
    assert finding(rows, above=0, b={"model": ["b", "cc"]}, each=["model"]).note == "Not run, so not counted: cc."
    for keys in {"across": ["sed"]}, {"without": {"sed": 0}}:
        with pytest.raises(GmulabError, match=r'no column "sed" \(did you mean "seed"'):
            finding(rows, above=0, **keys)
    with pytest.raises(GmulabError, match="would average the metrics x, y"):
        finding(pd.concat([rows.assign(metric="x"), rows.assign(metric="y")]), above=0)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, 'give "above", "below" or both'),
        ({"above": 0, "below": 0}, "needs a margin"),
        ({"above": 0, "effect": "ratio"}, "bounds above zero"),
        ({"above": 0, "study": "vison"}, 'did you mean "vision"'),
        ({"abov": 0}, r'claims\.yaml: unknown key "p\.claims\.c\.abov" \(did you mean "above"'),
    ],
)
def test_a_bad_claim_is_named(keys, message):
    with pytest.raises(GmulabError, match=message):
        validate(
            Papers,
            [Overlay("claims.yaml", {"p": {"title": "", "claims": {"c": BASE | keys}}})],
            {"installed study": ["vision"]},
        )


def sized(**networks):
    """For each model, the accuracy at each count of parameters, on three seeds."""
    return pd.DataFrame(
        {"dataset": "toy", "model": model, "seed": seed, "width": size, "metric": metric, "value": value}
        for model, scores in networks.items()
        for size, score in scores.items()
        for seed in range(3)
        for metric, value in (("accuracy", score), ("parameters", size))
    )


def test_a_front_is_the_best_score_within_each_budget_that_both_sides_can_meet():
    rows = sized(a={10: 0.9, 100: 0.8, 10_000: 0.5}, b={100: 0.6, 1000: 1.0})
    found = finding(rows, where={"metric": "accuracy"}, front=True, above=0)
    # From 100 to 1,000 parameters, a leads by 0.3. From there to 10,000, which is as far again, it trails by 0.1.
    assert found.effect == pytest.approx(0.1, abs=0.002)
    assert finding(sized(a={10: 0.7}, b={10: 0.9}), where={"metric": "accuracy"}, front=True, above=0).effect < 0
