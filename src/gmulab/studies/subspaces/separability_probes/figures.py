"""Figures 5, 6 and 7."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gmulab.report.content import Plot, Results, select
from gmulab.report.labels import ACTIVATIONS
from gmulab.report.marks import curve, seeds_note, shared_cells
from gmulab.report.style import PAGE_WIDTH, panels, series, series_by_name
from gmulab.studies.subspaces.drawing import SCORES, accuracy_by_width, finish_accuracy, thin_labels

_DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


def figure5(results: Results, base: Mapping[str, Any], widths: Sequence[int]) -> Plot:
    cells = _listed(results, "figure5", widths, ["train_accuracy"])
    dashes = dict(zip(cells["model"].unique(), _DASHES, strict=False))
    # Each union of subspaces has its own colour, so the only colour in both panels is that of the union they share.
    unions = cells.sort_values(["classes", "rank"])
    styles = series_by_name(zip(unions["rank"], unions["classes"], strict=True), greys=False)
    figure, grid = panels(1, 2, size=(PAGE_WIDTH / 2, 3.1), sharey=True)
    sweeps = [("rank", "r", f"(a) K = {base['classes']}"), ("classes", "K", f"(b) r = {base['rank']}")]
    for axes, (column, symbol, title) in zip(grid[0], sweeps, strict=True):
        swept = select(cells, **{key: base[key] for key in base if key != column})
        for value, curves in swept.groupby(column):
            style = styles[curves["rank"].iloc[0], curves["classes"].iloc[0]]
            for position, (model, dash) in enumerate(dashes.items()):
                label = None if position else f"{symbol} = {value:g}"
                curve(axes, select(curves, model=model), "width", linestyle=dash, label=label, **style)
        finish_accuracy(axes, cells)
        axes.set_title(f"{title}, d = {base['dimension']}")
        axes.legend(loc="lower right")
    grid[0, 0].set_ylabel("Training accuracy")
    lines = [Line2D([], [], color="black", linestyle=dash, label=ACTIVATIONS[model]) for model, dash in dashes.items()]
    figure.legend(handles=lines, loc="outside lower center", ncols=5)
    return _plot(figure, cells)


def figure6(results: Results) -> Plot:
    cells = shared_cells(select(results.metrics(), experiment="figure6"), ["experiment"])
    figure, grid = panels(1, 3, size=(PAGE_WIDTH / 3, 2.5))
    for index, model in enumerate(cells["model"].unique()):
        style = {"color": series(index)["color"], "linestyle": _DASHES[index], "label": ACTIVATIONS[model]}
        for layer, axes in enumerate(grid[0, :2], 1):
            own = select(cells, model=model, layer=layer)
            curve(axes, own, "epoch", marker="*", markevery=[0], markersize=12 - 5 * index, **style)
            lowest = min(0.95, select(cells, metric="train_accuracy")["mean"].min() - 0.01)
            axes.set(title=f"Hidden layer {layer}", ylabel="Probe accuracy", ylim=(lowest, 1.005))
        # An interval of the loss can reach below zero, which a logarithmic axis cannot show.
        curve(grid[0, 2], select(cells, model=model, metric="loss"), "epoch", shade=0, **style)
    grid[0, 2].set(title="The network itself", ylabel="Training loss", yscale="log")
    grid[0, 2].legend()
    for axes in grid[0]:
        axes.set_xlabel("Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    perfect = (select(cells, metric="train_accuracy")["mean"] == 1).all()
    notes = ["Every probe is perfect at every epoch, so their lines coincide."] if perfect else []
    return _plot(figure, cells, notes)


def figure7(results: Results, widths: Sequence[int]) -> Plot:
    cells = _listed(results, "figure7", widths, list(SCORES))
    scores = {metric: title for metric, title in SCORES.items() if metric in set(cells["metric"])}
    figure, grid = panels(1, len(scores), size=(PAGE_WIDTH / 3, 2.9), sharey=True)
    for axes, (metric, title) in zip(grid[0], scores.items(), strict=True):
        accuracy_by_width(axes, select(cells, metric=metric))
        axes.set_title(title)
        thin_labels(axes)
    grid[0, 0].set_ylabel("Accuracy at d = {dimension:g}, r = {rank:g}, K = {classes:g}".format(**cells.iloc[0]))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
    return _plot(figure, cells)


def _listed(results: Results, experiment: str, widths: Sequence[int], scores: Sequence[str]) -> pd.DataFrame:
    """The cells at the configured `widths`.

    The extra widths that bisection finds are left out, because they differ from seed to seed and so have no mean.
    """
    metrics = select(results.metrics(), experiment=experiment, metric=scores, width=widths)
    return shared_cells(metrics, ["experiment"])


def _plot(figure: Figure, cells: pd.DataFrame, notes: Sequence[str] = ()) -> Plot:
    return Plot(figure, cells.dropna(axis="columns", how="all"), [*notes, seeds_note(cells)])
