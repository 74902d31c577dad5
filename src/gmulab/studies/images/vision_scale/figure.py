"""The study's figure. A layout names a `dataset`, its `models`, and the `width` and `epochs` that the sweeps share."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from gmulab.models.roles import label
from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import interval_note
from gmulab.report.labels import heading
from gmulab.report.style import band, panels, plain, series
from gmulab.stats.intervals import mean_interval
from gmulab.studies.images.scores import by_test

KEYS = ["dataset", "width", "epochs", "test"]
# What is varied, what is held fixed meanwhile, and the axis's label.
SWEEPS = (("width", "epochs", "Width, after epoch {}"), ("epochs", "width", "Epochs, at width {}"))
LINES = {"corrupted": "-", "clean": ":"}


def gains(results: Results, layouts: Sequence[Mapping[str, Any]]) -> Plot:
    scores = select(results.metrics(), metric="accuracy")
    drawn = [layout for layout in layouts if layout["dataset"] in set(scores["dataset"])]
    tables = [paired(select(scores, dataset=layout["dataset"]), layout["models"][0]) for layout in drawn]
    figure, grid = panels(len(drawn), 2, size=(3.9, 2.3), sharey="row")
    for row, layout, cells in zip(grid, drawn, tables, strict=True):
        for axes, (varied, fixed, name) in zip(row, SWEEPS, strict=True):
            sweep = cells[cells[fixed] == layout[fixed]]
            for (model, test), line in sweep.groupby(["model", "test"], sort=False):
                style = series(layout["models"].index(model))
                band(axes, line, varied, label=f"{label(model)}, {test}", linestyle=LINES[test], **style)
            axes.axhline(0, color="0.6", linewidth=0.8, zorder=0)
            axes.set(xscale="log", xlabel=name.format(layout[fixed]))
            axes.set_xticks(ticks := sorted(set(sweep[varied])), map(str, ticks))
            axes.minorticks_off()
        row[0].set_ylabel(f"Accuracy over {label(layout['models'][0])}")
        row[0].set_title(plain(heading(layout["dataset"])), loc="left")
        row[1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    cells, subsets = pd.concat(tables, ignore_index=True), sorted(set(scores["subset"]) - {""})
    used = [f"The runs use {', or '.join(subsets)}."] if subsets else []
    return Plot(figure, cells, ["Corrupted is the mean over the corruptions.", *used, interval_note(cells)])


def paired(scores: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Each other model's lead over `baseline`, with its interval over the seeds that they share."""
    means = by_test(scores).pivot_table("value", [*KEYS, "seed"], "model", sort=False)
    return pd.DataFrame(
        {**dict(zip(KEYS, key, strict=True)), "model": model, **asdict(mean_interval(own[model] - own[baseline]))}
        for model in means.columns.drop(baseline)
        for key, own in means.groupby(KEYS)
    )
