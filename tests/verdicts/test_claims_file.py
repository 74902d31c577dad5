"""claims.csv, from made-up metrics."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gmulab.frames import read_csv
from gmulab.stats.power import power_within
from gmulab.verdicts.claims import claims
from gmulab.verdicts.wording import remarks, tally
from tests.verdicts.test_claims import BASE, metrics, of_values


@pytest.fixture
def judged(tmp_path, monkeypatch):
    def judged(declared, origin="ours", **folders):
        """The rows for the `declared` claims, from each folder's metrics and provenance."""
        made = {}
        for name, (rows, provenance) in folders.items():
            folder = tmp_path / name.replace("_", "-")
            folder.mkdir(exist_ok=True)
            rows.assign(dataset="toy", metric="accuracy").to_csv(folder / "metrics.csv")
            made[folder] = {"scale": "demo", "differences": [], "exclude": []} | provenance
        monkeypatch.setattr("gmulab.verdicts.claims.read_provenance", made.get)
        group = {"title": "P", "origin": origin, "claims": {k: BASE | {"above": 0} | v for k, v in declared.items()}}
        claims([str(folder / "metrics.csv") for folder in made], {"p": group}, str(tmp_path / "claims.csv"))
        return read_csv(tmp_path / "claims.csv").set_index("claim", drop=False)

    return judged


def test_holm_runs_within_a_family_and_leaves_checks_alone(judged):
    kinds = {"a": {}, "b": {}, "c": {"family": "own"}, "d": {"check": True}, "e": {"check": True}}
    found = judged(kinds, vision=(metrics(noise=0.02, a=0.6, b=0.5), {}))
    assert list(found["holm_pvalue"] / found["pvalue"]) == pytest.approx([2, 2, 1, 1, 1])
    assert tally(found)[0] == "Of our 3 claims: 3 supported."


def test_the_papers_claims_are_counted_apart_from_ours(judged):
    declared = {"theirs": {}, "ours": {"origin": "ours", "above": 0.5, "exploratory": "We peeked."}}
    found = judged(declared, origin="paper", vision=(metrics(a=0.6, b=0.5), {}))
    assert tally(found)[:2] == ["Of the papers' own 1 claims: 1 supported.", "Of our 1 claims: 1 contradicted."]
    assert found[["origin", "unit", "exploratory"]].to_numpy().tolist() == [
        ["paper", "seeds", ""],
        ["ours", "seeds", "We peeked."],
    ]


@pytest.mark.parametrize(("awaited", "expected"), [("toy", "inconclusive"), ("other", "supported")])
def test_a_claim_is_not_tested_while_its_dataset_awaits_seeds(judged, awaited, expected):
    row = judged({"c": {}}, vision=(metrics(a=0.6, b=0.5), {"awaited": {awaited: [5]}})).loc["c"]
    assert (row["verdict"], row["effect"]) == (expected, pytest.approx(0.1, abs=0.01))
    assert np.isnan(row["pvalue"]) == (awaited == "toy")


@pytest.mark.parametrize(
    ("seeds", "expected"), [(1, ["supported", "vision", "fig"]), (3, ["contradicted", "vision-paper", "fig-paper"])]
)
def test_the_largest_scale_with_enough_seeds_decides(judged, seeds, expected):
    small, large = metrics(a=0.6, b=0.5), metrics(seeds=seeds, a=0.4, b=0.5)
    row = judged({"c": {"evidence": "fig"}}, vision=(small, {}), vision_paper=(large, {"scale": "paper"})).loc["c"]
    assert list(row[["verdict", "study", "evidence"]]) == expected
    assert f"At the {'paper' if seeds == 1 else 'demo'} scale" in row["note"]


def test_a_large_mean_over_seeds_shows_how_few_corruptions_it_wins(judged):
    gaps = [0.9, 0.8, -0.01, -0.02, -0.03, 0.04]
    rows = pd.concat(of_values(b=[gap, gap + 0.001, gap - 0.001]).assign(setting=n) for n, gap in enumerate(gaps))
    declared = {"also_across": "corruptions", "beside": {"text": "{without_best_two} else", "across": ["setting"]}}
    (row,) = judged({"c": declared}, vision=(rows, {})).itertuples()
    assert (row.verdict, row.wins, row.losses, row.beside) == ("supported", 3, 3, "-0.005 else")
    assert row.second_pvalue == pytest.approx(stats.wilcoxon(gaps, alternative="greater").pvalue)
    assert "Across corruptions, as the paper tests, it wins 3 of 6" in remarks(row)


def test_a_cost_is_measured_on_its_own_rows(judged):
    rows = metrics(noise=0, a=0.6, b=0.5)
    rows.loc[(rows["setting"] == "clean") & (rows["model"] == "a"), "value"] = 0.48
    cost = {"text": "{effect} when clean", "where": {"setting": "clean"}, "without": {}}
    row = judged({"c": {"without": {"setting": "clean"}, "beside": cost}}, vision=(rows, {})).loc["c"]
    assert (row["effect"], row["beside"]) == (pytest.approx(0.1), "-0.020 when clean")


@pytest.mark.parametrize(("gaps", "margin"), [([0.03, -0.01, 0.01, 0.02, -0.005], None), ([0.02, -0.02, 0.0], 0.02)])
def test_the_seeds_needed_decide_four_experiments_in_five(judged, gaps, margin):
    row = judged({"c": {"margin": margin}}, vision=(of_values(b=gaps), {})).loc["c"]
    assert row["verdict"] == "inconclusive"

    def share_decided(seeds):
        draws = np.random.default_rng(0).normal(np.mean(gaps), np.std(gaps, ddof=1), (20_000, seeds))
        low, high = stats.ttest_1samp(draws, 0, axis=1).confidence_interval()
        return ((low > -margin) & (high < margin) if margin else low > 0).mean()

    needed = int(row["seeds_needed"])
    assert share_decided(needed - 2) < 0.8 < share_decided(needed) + 0.01


def test_a_correction_raises_the_seeds_needed_and_a_decided_claim_needs_none(judged):
    rows = of_values(b=[0.03, -0.01, 0.01, 0.02, -0.005])
    found = judged({"alone": {"family": "own"}, "a": {}, "b": {}, "sure": {"above": -1}}, vision=(rows, {}))
    assert found.loc["alone", "seeds_needed"] < found.loc["a", "seeds_needed"]
    assert np.isnan(found.loc["sure", "seeds_needed"])


def test_no_number_of_seeds_decides_an_effect_on_its_bound(judged):
    row = judged({"c": {}}, vision=(of_values(b=[0.1, -0.1, 0.0]), {})).loc["c"]
    assert np.isnan(row["seeds_needed"]) and "would not decide it" in row["note"]


def test_power_matches_a_textbook_value():
    # Cohen's tables: a paired test of an effect of half a deviation needs 34 pairs for 80% power.
    assert power_within(0.5, 1, 33, 0, np.inf, 0.05) < 0.8 < power_within(0.5, 1, 34, 0, np.inf, 0.05)
