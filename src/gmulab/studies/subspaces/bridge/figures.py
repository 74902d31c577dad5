"""The bridge's main figure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from gmulab.report.content import Plot, Results, select
from gmulab.report.marks import curve, on_panel_seeds, seeds_note, shared_cells, spread
from gmulab.report.style import PAGE_WIDTH, series
from gmulab.studies.subspaces.bridge.needed import METHODS, accuracies, needed
from gmulab.studies.subspaces.drawing import dataset_title, log_ticks, or_not_run

_SWEEPS = {"rank": ("Rank r", "r"), "classes": ("Classes K", "K"), "noise": ("Noise deviation", "noise")}
# Frozen GMUs often need the same width as random quadratic features. Their line is dashed, so that the other line shows
# through it.
_DASHES = {"frozen_gmu": "--"}


def bridge(
    results: Results,
    base: Mapping[str, Any],
    sweeps: Mapping[str, Sequence[float]],
    target: float,
    datasets: Sequence[str],
) -> Plot:
    scores = accuracies(results)
    sizes = needed(on_panel_seeds(select(scores, dataset="subspaces"), ["dataset"]), target)
    curves = shared_cells(scores, ["dataset"])
    figure = Figure(figsize=(PAGE_WIDTH, 7.4 if datasets else 5.2))
    rows = figure.add_gridspec(2, height_ratios=[2, 1.1]) if datasets else figure.add_gridspec()
    grid: Any = rows[0].subgridspec(2, len(_SWEEPS)).subplots(sharex="col", sharey="row")
    for column, (swept, (label, _)) in zip(grid.T, _SWEEPS.items(), strict=True):
        cells = select(sizes, **{**base, swept: sweeps[swept]})
        for axes, size in zip(column, ("width", "parameters"), strict=True):
            _needed(axes, select(cells, size=size), swept)
        fixed = [f"{symbol} = {base[name]:g}" for name, (_, symbol) in _SWEEPS.items() if name != swept]
        column[0].set_title(", ".join([f"d = {base['dimension']}", *fixed]))
        column[1].set(xlabel=label, xticks=sweeps[swept])
        if swept != "noise":
            log_ticks(column[1], sweeps[swept])
    for axes, size in zip(grid[:, 0], ("Width", "Parameters"), strict=True):
        axes.set_ylabel(f"{size} for {100 * target:g}%")
    if datasets:
        lower = rows[1].subgridspec(1, len(datasets)).subplots(squeeze=False)[0]
        for axes, dataset in zip(lower, datasets, strict=True):
            axes.set(title=dataset_title(dataset), xlabel="Parameters", ylabel="Test accuracy")
            with or_not_run(axes):
                _accuracy(axes, select(curves, dataset=dataset))
    figure.legend(
        handles=grid[0, 0].get_legend_handles_labels()[0], loc="outside lower center", ncols=5, columnspacing=1.2
    )
    notes = [seeds_note(curves, curves["dataset"].map(dataset_title))]
    if np.isinf(sizes["most"]).any():
        notes.append(
            "A hollow mark stands at the largest size tried, where the median seed fell short. Bars end there too."
        )
    return Plot(figure, pd.concat([sizes, curves[curves["dataset"] != "subspaces"]]), notes)


def _needed(axes: Axes, cells: pd.DataFrame, x: str) -> None:
    for index, (model, label) in enumerate(METHODS.items()):
        own = select(cells, model=model).sort_values(x)
        style = series(index)
        axes.plot(own[x], own["median"], label=label, linestyle=_DASHES.get(model, "-"), **style)
        ends = own[["least", "most"]].clip(upper=own["largest_tried"], axis="index")
        # With two seeds, the ends of the range are the values.
        ranges = own.assign(low=ends["least"], high=ends["most"], values=ends.to_numpy().tolist())
        spread(axes, ranges, own[x], style["color"])
        short = own[np.isinf(own["median"])]
        axes.plot(short[x], short["largest_tried"], linestyle="", markerfacecolor="none", markersize=7, **style)
    axes.set_yscale("log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()
    axes.grid(axis="y")


def _accuracy(axes: Axes, cells: pd.DataFrame) -> None:
    for index, model in enumerate(METHODS):
        curve(axes, select(cells, model=model), "parameters", linestyle=_DASHES.get(model, "-"), **series(index))
    # The narrowest layers are near chance, and would flatten the part that matters.
    best = cells["mean"].max()
    axes.set(xscale="log", ylim=(max(0, best - 0.35, axes.get_ylim()[0]), min(1, best + 0.03)))
    axes.grid(axis="y")
