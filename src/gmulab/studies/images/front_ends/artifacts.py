"""The table and the figure of the study `front_ends`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from gmulab.report.content import Plot, Results, Table, select
from gmulab.report.grids import grid, interval_note
from gmulab.report.style import COLOURS, panels
from gmulab.studies.images.scores import MEAN, describe, with_means

Labels = Sequence[tuple[str, str]]
BASELINE = "convolution"


def scores(results: Results, labels: Labels) -> Table:
    cells, shown = _cells(results), {}
    for dataset, own in cells.groupby("dataset", sort=False):
        rows = {name: label for name, label in labels if name in set(own["model"])}
        each = {name: name.replace("_", " ") for name in sorted(set(own["setting"]) - {"clean", MEAN})}
        overall = grid(own, "model", "setting", row_names=rows, column_names={"clean": "Clean", MEAN: "Corrupted"})
        means = grid(own.drop(columns="low"), "model", "setting", row_names=rows, column_names=each, digits=2)
        shown[describe(str(dataset), own)] = pd.concat([overall, means], axis=1)
    return Table(shown, cells, ["Corrupted is the mean over the corruptions that follow it.", interval_note(cells)])


def mechanism(results: Results, labels: Labels, sweep: Sequence[tuple[str, float]]) -> Plot:
    cells = select(_cells(results), setting=MEAN)
    figure, axes = panels(1, 2, size=(4.3, 3.6), width_ratios=(1, 1.1))
    left, right = axes[0]
    dithers = dict(sorted(sweep, key=lambda arm: arm[1]))
    for (dataset, own), colour, fill in zip(
        cells.groupby("dataset", sort=False), COLOURS, (None, "white"), strict=False
    ):
        own, style = own.set_index("model"), {"color": colour, "marker": "o", "markerfacecolor": fill, "markersize": 5}
        _points(left, own.reindex(list(dithers)), vertical=True, label=f"Control, {dataset}", **style)
        _points(right, own.reindex([name for name, _ in labels]), vertical=False, linestyle="none", **style)
        if BASELINE in own.index:
            left.axhline(own.loc[BASELINE, "mean"], color=colour, linestyle=":", label=f"Convolution, {dataset}")
    left.set_xticks(range(len(dithers)), [f"{dither:g}" for dither in dithers.values()])
    left.set(xlabel="The dither's standard deviation", ylabel="Accuracy on corrupted images")
    left.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, fontsize=7)
    right.set_yticks(range(len(labels)), [label for _, label in labels])
    right.set(xlabel="Accuracy on corrupted images", ylim=(len(labels) - 0.5, -0.5))
    right.grid(axis="y")
    return Plot(figure, cells, [interval_note(cells)])


def _cells(results: Results) -> pd.DataFrame:
    return select(with_means(results.metrics(), results.summary()), metric="accuracy")


def _points(axes: Axes, cells: pd.DataFrame, *, vertical: bool, **style: Any) -> None:
    """The means of `cells` with their intervals, one at each whole number. Those that were not run are left out."""
    cells = cells.reset_index().dropna(subset="mean")
    margin = (cells["high"] - cells["mean"]).fillna(0)
    if vertical:
        axes.errorbar(cells.index, cells["mean"], yerr=margin, **style)
    else:
        axes.errorbar(cells["mean"], cells.index, xerr=margin, **style)
