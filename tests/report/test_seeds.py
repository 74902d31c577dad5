"""Cells compare models on the seeds that they share, and say what they are."""

import pandas as pd
import pytest

from gmulab.frames import read_csv, write_csv
from gmulab.report.grids import grid, interval_note
from gmulab.report.seeds import on_shared_seeds, seed_notes, seed_tiers
from gmulab.stats.summaries import summarise_seeds


def metrics_of(**settings):
    """For each setting, the seeds of each model. A value is a tenth of its seed."""
    return pd.DataFrame(
        {"setting": setting, "model": model, "seed": seed, "value": seed / 10}
        for setting, models in settings.items()
        for model, seeds in models.items()
        for seed in seeds
    )


def seeds_of(metrics):
    return metrics.groupby(["setting", "model"])["seed"].agg(list).to_dict()


def test_each_setting_keeps_the_seeds_that_all_its_models_have():
    metrics = metrics_of(x={"a": [0, 1, 2], "b": [1, 2, 3]}, y={"a": [0, 1, 2, 3]})
    shared = {("x", "a"): [1, 2], ("x", "b"): [1, 2], ("y", "a"): [0, 1, 2, 3]}
    assert seeds_of(on_shared_seeds(metrics, ["setting"])) == shared
    assert len(on_shared_seeds(metrics.assign(width=float("nan")), ["setting", "width"])) == 8


def test_a_model_with_few_seeds_hides_nothing_about_the_others():
    metrics = metrics_of(x={"thin": [0], "a": range(3), "b": range(4)}, y={"thin": [0], "a": [0]})
    everyone, two, one = seed_tiers(metrics, ["setting"])
    assert set(everyone["seed"]) == {0}
    assert seeds_of(two) == {("x", "a"): [0, 1, 2], ("x", "b"): [0, 1, 2]}
    assert seeds_of(one) == {("x", "b"): [0, 1, 2, 3]}
    assert "more seeds than the rest (a, b), and summary.csv" in seed_notes(metrics, ["setting"])[-1]
    assert "Means over 3 to 4 seeds" in " ".join(seed_notes(metrics, ["setting"], tiered=True))


def test_models_with_no_seed_in_common_say_so():
    assert "no seed in common" in seed_notes(metrics_of(x={"a": [0], "b": [1]}), ["setting"])[0]


def test_under_three_seeds_a_cell_shows_its_values_in_the_order_of_the_seeds(tmp_path):
    metrics = metrics_of(x={"one": [3], "two": [5, -3], "three": [1, 2, 3]})
    write_csv(summarise_seeds(metrics), tmp_path / "summary.csv")
    cells = read_csv(tmp_path / "summary.csv")
    assert list(cells["low"].isna()) == list(cells["high"].isna()) == list(cells["note"] != "") == [True, True, False]
    assert list(grid(cells, "setting", "model", digits=2).loc["x"]) == ["0.30", "-0.30, 0.50", "0.20 ± 0.25"]
    assert grid(cells.drop(columns="low"), "setting", "model", digits=2).loc["x", "two"] == "0.10"


@pytest.mark.parametrize(
    ("counts", "expected"),
    [([1], "One seed"), ([2], "too few for an interval"), ([2, 3], "where there are enough"), ([3], "intervals.")],
)
def test_a_note_promises_only_the_intervals_that_there_are(counts, expected):
    cells = summarise_seeds(metrics_of(x={str(count): range(count) for count in counts}))
    assert expected in interval_note(cells)
