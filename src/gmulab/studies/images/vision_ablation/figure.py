"""The ablation's figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gmulab.report.content import Plot, Results, select
from gmulab.report.marks import means
from gmulab.report.style import PAGE_WIDTH, offset, plain, series
from gmulab.studies.images.scores import MEAN, datasets_note, describe, figure_cells, row_names

DITHERS = {"none": "no dither", "training": "dither in training", "always": "dither always"}
ROLES = {"cnn": "baseline", "normalized_cnn": "control", "gmu_cnn": "paper's"}


def ablation(results: Results, variants: Sequence[Mapping[str, Any]], settings: Sequence[str]) -> Plot:
    cells = figure_cells(select(results.metrics(), metric="accuracy"))
    models = [variant["model"] for variant in variants]
    names = row_names([setting for setting in settings if setting in set(cells["setting"])], cells)
    figure = Figure(figsize=(PAGE_WIDTH, 2.1 + 0.42 * len(variants)))
    figure.suptitle(plain(describe(cells["dataset"].iloc[0], cells)), fontsize=9)
    overall, each = figure.subplots(2, sharey=True)

    shown = [setting for setting in ("clean", MEAN) if setting in names]
    for index, setting in enumerate(shown):
        own = cells[cells["setting"] == setting].set_index("model").loc[models]
        heights = np.arange(len(models)) + 0.5 * offset(index, len(shown))
        means(overall, own, heights, horizontal=True, linestyle="", label=names[setting], **series(index))
    overall.set(xlabel="Accuracy")
    overall.set_xlim(max(0, overall.get_xlim()[0]), 1.01)
    overall.set_yticks(range(len(variants)), map(_label, variants))
    overall.grid()
    overall.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)

    scores = cells.pivot(index="model", columns="setting", values="mean").loc[models, list(names)]
    _heat_map(each, scores.rename(columns=names | {MEAN: "mean"}))
    groups = [(variant["order"], variant["normalize"]) for variant in variants]
    for row in range(1, len(groups)):
        # A line separates the groups of variants. Each extra GMU order is a group of one, and these get no lines
        # between them.
        if groups[row] != groups[row - 1] and groups.count(groups[row - 1]) > 1:
            overall.axhline(row - 0.5, color="0.4", linewidth=0.6)
            each.axhline(row - 0.5, color="white", linewidth=2)
    return Plot(figure, pd.DataFrame(variants).merge(cells, on="model"), [datasets_note(cells)])


def _label(variant: Mapping[str, Any]) -> str:
    unit = "convolution" if variant["order"] is None else f"GMU({variant['order']})"
    label = f"{unit}, {'normalised' if variant['normalize'] else 'raw'}, {DITHERS[variant['dither']]}"
    return f"{label} ({ROLES[variant['model']]})" if variant["model"] in ROLES else label


def _heat_map(axes: Axes, scores: pd.DataFrame) -> None:
    axes.imshow(scores, vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(scores.to_numpy()):
        colour = "black" if value > 0.55 else "white"
        axes.text(column, row, f"{value:.2f}", ha="center", va="center", fontsize=7, color=colour)
    axes.set_xticks(range(scores.shape[1]), scores.columns, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_title("Accuracy in each setting")
    axes.tick_params(left=False)
