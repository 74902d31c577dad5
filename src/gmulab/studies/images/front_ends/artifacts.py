"""The figure of the study `front_ends`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import interval_note
from gmulab.report.labels import readable
from gmulab.report.style import COLOURS, panels
from gmulab.studies.images.arms import Labels, accuracies
from gmulab.studies.images.scores import MEAN

BASELINE = "convolution"


def mechanism(results: Results, labels: Labels, sweep: Sequence[tuple[str, float]]) -> Plot:
    cells = select(accuracies(results), setting=MEAN)
    figure, axes = panels(1, 2, size=(4.3, 3.6), width_ratios=(1, 1.1))
    left, right = axes[0]
    dithers = dict(sorted(sweep, key=lambda arm: arm[1]))
    for (dataset, own), colour, fill in zip(
        cells.groupby("dataset", sort=False), COLOURS, (None, "white"), strict=False
    ):
        name = readable(str(dataset))
        own, style = own.set_index("model"), {"color": colour, "marker": "o", "markerfacecolor": fill, "markersize": 5}
        _points(left, own.reindex(list(dithers)), vertical=True, label=f"Control, {name}", **style)
        _points(right, own.reindex([arm for arm, _ in labels]), vertical=False, linestyle="none", **style)
        if BASELINE in own.index:
            left.axhline(own.loc[BASELINE, "mean"], color=colour, linestyle=":", label=f"Convolution, {name}")
    left.set_xticks(range(len(dithers)), [f"{dither:g}" for dither in dithers.values()])
    left.set(xlabel="The dither's standard deviation", ylabel="Accuracy on corrupted images")
    left.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, fontsize=7)
    right.set_yticks(range(len(labels)), [label for _, label in labels])
    right.set(xlabel="Accuracy on corrupted images", ylim=(len(labels) - 0.5, -0.5))
    right.grid(axis="y")
    return Plot(figure, cells, [interval_note(cells)])


def _points(axes: Axes, cells: pd.DataFrame, *, vertical: bool, **style: Any) -> None:
    """The means of `cells` with their intervals, one at each whole number. Those that were not run are left out."""
    cells = cells.reset_index().dropna(subset="mean")
    margin = (cells["high"] - cells["mean"]).fillna(0)
    if vertical:
        axes.errorbar(cells.index, cells["mean"], yerr=margin, **style)
    else:
        axes.errorbar(cells["mean"], cells.index, xerr=margin, **style)
