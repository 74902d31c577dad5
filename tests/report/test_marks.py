"""The rules for seeds in figures: only shared seeds are compared, and two seeds have no interval."""

import pandas as pd
import pytest
from scipy import stats

from gmulab.report.bars import bars
from gmulab.report.content import NotRun
from gmulab.report.marks import curve, means, seeds_note, shared_cells
from gmulab.report.style import panels


def metrics(seeds, dataset="toy", x=1):
    """Every model scores a tenth of its seed, so two differ only if they are averaged over different seeds."""
    return pd.DataFrame(
        {"dataset": dataset, "model": model, "x": x, "unused": float("nan"), "seed": seed, "value": seed / 10}
        for model, own in seeds.items()
        for seed in own
    )


def test_each_panel_keeps_the_seeds_that_all_its_cells_have():
    rows = [
        metrics({"a": [1, 2, 3, 9], "b": [0, 1, 2, 3]}),
        metrics({"a": [1, 2, 9], "b": [0, 1, 2, 3]}, x=2),
        metrics({"a": [5, 6, 7]}, dataset="other"),
    ]
    cells = shared_cells(pd.concat(rows), ["dataset"])
    assert cells["seeds"].tolist() == [[1, 2]] * 4 + [[5, 6, 7]]
    assert cells["mean"].tolist() == pytest.approx([0.15] * 4 + [0.6])
    assert cells["low"].isna().tolist() == [True] * 4 + [False]
    assert tuple(cells.iloc[-1][["low", "high"]]) == pytest.approx(
        stats.ttest_1samp([0.5, 0.6, 0.7], 0).confidence_interval()
    )
    assert seeds_note(cells, cells["dataset"]) == (
        "Means over 2 seeds (1 and 2) for toy, and 3 seeds (5 to 7) for other, with 95% Student intervals. "
        "Two seeds are too few for an interval, so small dots show both. "
        "Seeds that only some of the models have are left out."
    )


def test_models_with_no_seed_in_common_are_not_compared():
    with pytest.raises(NotRun):
        shared_cells(metrics({"a": [0], "b": [1]}), ["dataset"])


@pytest.mark.parametrize(
    ("seeds", "note"),
    [
        ([4], "There is one seed (4), and so no interval."),
        ([0, 1, 5], "Means over 3 seeds (0, 1 and 5), with 95% Student intervals."),
    ],
)
def test_the_note_names_the_seeds(seeds, note):
    assert seeds_note(shared_cells(metrics({"a": seeds}), ["dataset"])) == note


def as_curve(cells):
    axes = panels()[1][0, 0]
    curve(axes, cells, "x")
    return axes, 1


def as_means(cells):
    axes = panels()[1][0, 0]
    means(axes, cells, cells["x"], horizontal=True)
    return axes, 0


def as_bars(cells):
    return bars({"": cells.assign(test="Clean")}).axes[0], 0


@pytest.mark.parametrize("draw", [as_curve, as_means, as_bars])
def test_two_seeds_are_dots_and_three_have_an_interval(draw):
    axes, along = draw(shared_cells(metrics({"a": [2, 7]}), ["dataset"]))
    (dots,) = axes.collections
    assert dots.get_offsets()[:, along].tolist() == [0.2, 0.7]

    axes, along = draw(shared_cells(metrics({"a": [2, 3, 7]}), ["dataset"]))
    (interval,) = axes.collections
    ends = interval.get_paths()[0].vertices[:, along]
    assert (ends.min(), ends.max()) == pytest.approx(stats.ttest_1samp([0.2, 0.3, 0.7], 0).confidence_interval())
