"""The vision study's figures."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gmulab.models.roles import label, role
from gmulab.report.content import Plot, Results, select
from gmulab.report.labels import readable
from gmulab.report.marks import means
from gmulab.report.style import PAGE_WIDTH, offset, plain, series
from gmulab.storage import read_document
from gmulab.studies.images.scores import datasets_note, describe, figure_cells, row_names
from gmulab.studies.images.vision.pictures import blank_grid, show_image, show_response

METRICS = {"accuracy": "Accuracy", "accuracy_tta": "With test-time adaptation"}
CONTROL_STYLE = 2


def robustness(results: Results, layouts: Sequence[Mapping[str, Any]]) -> Plot:
    cells = figure_cells(select(results.metrics(), metric=list(METRICS)), fewest=2)
    drawn = [(layout, own) for layout in layouts if len(own := cells[cells["dataset"] == layout["dataset"]])]
    heights = [0.8 + 0.062 * len(layout["models"]) * own["setting"].nunique() for layout, own in drawn]
    figure = Figure(figsize=(PAGE_WIDTH, sum(heights)))
    parts = figure.subfigures(len(drawn), squeeze=False, height_ratios=heights)[:, 0]
    for part, (layout, own) in zip(parts, drawn, strict=True):
        rows = row_names([name for name in layout["settings"] if name in set(own["setting"])], own)
        metrics = own.groupby("metric", sort=False)
        row = part.subplots(1, len(metrics), sharex=True, sharey=True, squeeze=False)[0]
        for axes, (metric, scores) in zip(row, metrics, strict=True):
            _dots(axes, scores, list(rows), layout["models"])
            axes.set(xlabel=METRICS[metric], xlim=(0, 1.02), ylim=(len(rows) - 0.5, -0.5))
        row[0].set_yticks(range(len(rows)), rows.values())
        row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.3)
        part.suptitle(plain(describe(layout["dataset"], own)), fontsize=9)
    return Plot(figure, cells, [datasets_note(cells)])


def _dots(axes: Axes, cells: pd.DataFrame, settings: list[str], models: Sequence[str]) -> None:
    # A control looks the same in every panel, however many GMU networks come before it.
    styles = (style for style in count() if style != CONTROL_STYLE)
    for index, model in enumerate(models):
        style = series(CONTROL_STYLE if role(model) == "control" else next(styles))
        own = cells[cells["model"] == model]
        heights = own["setting"].map(settings.index) + 0.7 * offset(index, len(models))
        means(axes, own, heights, horizontal=True, linestyle="", label=plain(label(model)), **style)
    for row in range(0, len(settings), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", linewidth=0, zorder=0)


def first_layer(results: Results) -> Plot:
    dataset = next(iter(results.inputs), "")
    seen = read_document(results.folder(dataset) / "first_layer.json")
    subspaces = np.array(seen["subspaces"])
    responses = {name: np.array(r) for name, r in seen["responses"].items()}
    inches = [0.6 + 0.55 * subspaces.shape[1], 0.6 + 0.8 * len(seen["settings"])]
    figure = Figure(figsize=(8.5, sum(inches)))
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=inches)[:, 0]

    top.suptitle(plain(f"Subspaces learned on {readable(dataset)}"), fontsize=9)
    for unit, (column, patches) in enumerate(zip(blank_grid(top, *subspaces.shape[1::-1]).T, subspaces, strict=True)):
        column[0].set_title(f"unit {unit + 1}", fontsize=7.5)
        for axes, patch in zip(column, patches, strict=True):
            show_image(axes, (127.5 + 127.5 * patch / np.abs(patch).max()).transpose(1, 2, 0).astype(np.uint8))

    maps = [(name, unit, each[:, unit]) for name, each in responses.items() for unit in range(each.shape[1])]
    grid = blank_grid(bottom, len(seen["settings"]), 1 + len(maps))
    for axes, setting, image in zip(grid[:, 0], seen["settings"], seen["images"], strict=True):
        show_image(axes, np.array(image, np.uint8))
        axes.text(-0.1, 0.5, setting.replace("_", "\n"), transform=axes.transAxes, ha="right", va="center")
    grid[0, 0].set_title("input", fontsize=7.5)
    rows = []
    for column, (name, unit, outputs) in zip(grid.T[1:], maps, strict=True):
        column[0].set_title(f"{plain(label(name)) if unit == 1 else ''}\nunit {unit + 1}", fontsize=7.5).set_in_layout(
            unit != 1
        )
        for axes, setting, output in zip(column, seen["settings"], outputs, strict=True):
            colours = show_response(axes, output)
            rows.append((dataset, name, unit + 1, setting, np.sqrt(np.mean((output - outputs[0]) ** 2))))
    bottom.colorbar(colours, ax=grid, shrink=0.7, pad=0.01, extend="both")
    return Plot(figure, pd.DataFrame(rows, columns=["dataset", "model", "unit", "setting", "rms_change_from_clean"]))
