import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gmulab.frames import read_csv, write_csv
from gmulab.stats.intervals import bootstrap_interval, mean_interval
from gmulab.verdicts.statistics import summarise


def test_three_seeds_get_students_interval():
    values = [0.91, 0.95, 0.96]
    interval = mean_interval(values)
    assert (interval.low, interval.high) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


@pytest.mark.parametrize("interval", [mean_interval, bootstrap_interval])
def test_where_there_is_no_interval_it_says_why(interval):
    assert math.isnan(interval([0.5]).low)
    assert "one value" in interval([0.5]).note
    assert math.isnan(interval([0.5, math.nan, 0.7]).mean)


def test_the_bootstrap_depends_on_its_seed_alone():
    values = np.random.default_rng(0).normal(size=12)
    first = bootstrap_interval(values, seed=1)
    np.random.rand(5)
    assert bootstrap_interval(values, seed=1) == first != bootstrap_interval(values, seed=2)


def test_the_bootstrap_covers_the_true_mean_about_95_times_in_100():
    intervals = [bootstrap_interval(sample) for sample in np.random.default_rng(0).normal(size=(600, 10))]
    assert 0.92 < np.mean([interval.low < 0 < interval.high for interval in intervals]) < 0.98


def test_comparisons_pair_by_name_and_are_corrected_together(tmp_path):
    gains = {"a": 0.1, "b": 0.0, "c": 0.2}
    rows = [
        {
            "dataset": f"d{d}",
            "model": model,
            "seed": seed,
            "metric": "accuracy",
            "value": d + gain * (d + 1) + seed / 10,
        }
        for model, gain in gains.items()
        for d in (range(6) if model == "b" else reversed(range(6)))
        for seed in range(2)
    ]
    write_csv(pd.DataFrame(rows), tmp_path / "metrics.csv")
    shared = {"b": "b", "metric": "accuracy", "across": ["dataset"], "where": {}, "alternative": "greater", "tie": 0}
    summarise(
        *(str(tmp_path / f"{name}.csv") for name in ("metrics", "summary", "comparisons")),
        [{"name": a, "a": a, "family": "", **shared} for a in ("a", "c", "absent")],
    )
    tests = read_csv(tmp_path / "comparisons.csv")
    assert list(tests.wins) == [6, 6]
    assert list(tests.difference) == pytest.approx([0.35, 0.7])
    assert list(tests.holm_pvalue) == pytest.approx([2 / 64, 2 / 64])


def test_a_comparison_is_on_the_seeds_that_its_two_models_share(tmp_path):
    seeds = {"a": 3, "b": 2, "other": 1}
    rows = [
        {"dataset": "d", "model": model, "seed": seed, "metric": "accuracy", "value": seed**2 * (1 + (model == "a"))}
        for model, count in seeds.items()
        for seed in range(count)
    ]
    write_csv(pd.DataFrame(rows), tmp_path / "metrics.csv")
    pair = {"name": "", "family": "", "a": "a", "b": "b", "metric": "accuracy", "alternative": "greater"}
    files = (str(tmp_path / f"{name}.csv") for name in ("metrics", "summary", "comparisons"))
    summarise(*files, [{**pair, "across": ["dataset"], "where": {}}])
    assert list(read_csv(tmp_path / "comparisons.csv")["difference"]) == [0.5]
