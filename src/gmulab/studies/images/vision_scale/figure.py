"""The figure of the study `vision_scale`.

A "layout" is a dict with a `dataset`, its `models`, the `width` that is fixed while the epochs vary, and the `epochs`
that are fixed while the width varies.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gmulab.models.roles import label
from gmulab.report.content import Plot, Results, select
from gmulab.report.labels import heading
from gmulab.report.marks import means, shared_cells
from gmulab.report.style import PAGE_WIDTH, offset, panels, plain, series
from gmulab.studies.images.scores import by_test, datasets_note

KEYS = ["dataset", "width", "epochs", "test"]
# What is varied, what is held fixed meanwhile, and the axis's label.
SWEEPS = (("width", "epochs", "Width, after epoch {}"), ("epochs", "width", "Epochs, at width {}"))
LINES: dict[str, dict[str, Any]] = {
    "corrupted": {"linestyle": "-"},
    "clean": {"linestyle": ":", "markerfacecolor": "white"},
}


def gains(results: Results, layouts: Sequence[Mapping[str, Any]]) -> Plot:
    scores = select(results.metrics(), metric="accuracy")
    drawn = [layout for layout in layouts if layout["dataset"] in set(scores["dataset"])]
    tables = [paired(select(scores, dataset=layout["dataset"]), layout["models"][0]) for layout in drawn]
    figure, grid = panels(len(drawn), 2, size=(PAGE_WIDTH / 2, 2.3), sharey="row")
    for row, layout, cells in zip(grid, drawn, tables, strict=True):
        for axes, (varied, fixed, name) in zip(row, SWEEPS, strict=True):
            sweep = cells[cells[fixed] == layout[fixed]]
            lines = sweep.sort_values(varied, kind="stable").groupby(["model", "test"], sort=False)
            room = (sweep[varied].max() / sweep[varied].min()) ** 0.1
            for index, ((model, test), line) in enumerate(lines):
                style = series(layout["models"].index(model)) | LINES[test]
                places = line[varied] * room ** offset(index, len(lines))
                means(axes, line, places, label=plain(f"{label(model)}, {test}"), shade=0.6, **style)
            axes.axhline(0, color="0.6", linewidth=0.8, zorder=0)
            axes.set(xscale="log", xlabel=name.format(layout[fixed]))
            ticks = sorted(set(sweep[varied]))
            axes.set_xticks(ticks, map(str, ticks))
            axes.minorticks_off()
        row[0].set_ylabel(plain(f"Accuracy minus {label(layout['models'][0])}'s"))
        row[0].set_title(plain(heading(layout["dataset"])), loc="left")
        row[1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    cells = pd.concat(tables, ignore_index=True)
    subsets = sorted(set(scores["subset"]) - {""})
    used = [f"The runs use {', or '.join(subsets)}."] if subsets else []
    marks = "Corrupted is the mean over the corruptions. Marks for the same size are set slightly apart."
    return Plot(figure, cells, [marks, *used, datasets_note(cells)])


def paired(scores: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Each other model's lead over `baseline`, with its interval over the seeds that they share."""
    runs = by_test(scores).pivot_table("value", [*KEYS, "seed"], "model", sort=False)
    leads = runs.drop(columns=baseline).sub(runs[baseline], axis="index")
    rows = leads.reset_index().melt([*KEYS, "seed"], var_name="model").dropna(subset="value")
    return shared_cells(rows, ["dataset"])
