"""The figure of the study `front_ends`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from gmulab.report.content import Plot, Results, select
from gmulab.report.labels import readable
from gmulab.report.marks import means
from gmulab.report.style import COLOURS, PAGE_WIDTH, panels, plain
from gmulab.studies.images.arms import Labels
from gmulab.studies.images.scores import MEAN, datasets_note, figure_cells

BASELINE = "convolution"


def mechanism(results: Results, labels: Labels, sweep: Sequence[tuple[str, float]]) -> Plot:
    cells = select(figure_cells(select(results.metrics(), metric="accuracy")), setting=MEAN)
    figure, axes = panels(1, 2, size=(PAGE_WIDTH / 2, 3.6))
    left, right = axes[0]
    dithers = dict(sorted(sweep, key=lambda arm: arm[1]))
    for (dataset, own), colour, fill in zip(
        cells.groupby("dataset", sort=False), COLOURS, (None, "white"), strict=False
    ):
        name = readable(str(dataset))
        own = own.set_index("model")
        style: dict[str, Any] = {"color": colour, "marker": "o", "markerfacecolor": fill, "markersize": 5}
        swept = _in_order(own, list(dithers))
        means(left, swept, swept.index, label=f"Control, {name}", **style)
        arms = _in_order(own, [arm for arm, _ in labels])
        means(right, arms, arms.index, horizontal=True, linestyle="none", **style)
        if BASELINE in own.index:
            left.axhline(own.loc[BASELINE, "mean"], color=colour, linestyle=":", label=f"Convolution, {name}")
    left.set_xticks(range(len(dithers)), [f"{dither:g}" for dither in dithers.values()])
    left.set(xlabel="The dither's standard deviation", ylabel="Accuracy on corrupted images")
    figure.legend(loc="outside lower center", ncols=4, columnspacing=1.2)
    right.set_yticks(range(len(labels)), [plain(label) for _, label in labels])
    right.set(xlabel="Accuracy on corrupted images", ylim=(len(labels) - 0.5, -0.5))
    right.grid(axis="y")
    return Plot(figure, cells, [datasets_note(cells)])


def _in_order(cells: pd.DataFrame, arms: Sequence[str]) -> pd.DataFrame:
    """The cells of those `arms` that were run. The index is each arm's position in `arms`."""
    return cells.reindex(arms).reset_index().dropna(subset="mean")
