"""Figures 4 to 7: accuracy against the training size, and against the number of parameters."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator

from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import interval_note
from gmulab.report.style import band, mark_not_run, panels, series
from gmulab.studies.synthetic.labels import phrase
from gmulab.studies.synthetic.networks import role_of

Layout = Mapping[str, Any]
TITLES = {"fourier": "Fourier series against noise", "subspace_distance": "Distance from a subspace"}
SHARED = "Each seed draws a new task, so much of a band's width is common to all the networks."
LABELS = {"train_size": "Training rows", "parameters": "Parameters"}


def single_units(results: Results, layouts: Sequence[Layout]) -> Plot:
    """One panel for each row of each experiment, each with its own legend of parameter counts."""
    cells = _cells(results, layouts)
    shown = [(layout, setting) for layout in layouts for setting in layout["settings"]]
    figure, axes = panels(1, len(shown), size=(4.2, 3.9))
    for panel, (layout, setting) in zip(axes[0], shown, strict=True):
        own = _matching(cells, dataset=layout["dataset"], setting=setting, width=layout["width"])
        _curves(panel, own, "train_size", layout["models"], f"{TITLES[layout['dataset']]} ({phrase(setting)})")
        lines, models = panel.get_legend_handles_labels()
        counts = own.groupby("model")["parameters"].first()
        labels = [f"{model} ({counts[model]:,.0f})" for model in models]
        panel.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, handlelength=3)
    return Plot(figure, cells, [interval_note(cells), SHARED])


def scaling(results: Results, layouts: Sequence[Layout]) -> Plot:
    """For each row of one experiment, a panel against the training size and a panel against the parameter count."""
    cells, (layout,) = _cells(results, layouts), layouts
    cells["pareto"] = False
    figure, axes = panels(len(layout["settings"]), 2, size=(4.3, 2.8))
    for (left, right), setting in zip(axes, layout["settings"], strict=True):
        by_size = _matching(cells, setting=setting, width=layout["width"], train_size=layout["train_sizes"])
        _curves(left, by_size, "train_size", layout["models"], f"{phrase(setting)}; width {layout['width']}")
        by_width = _matching(cells, setting=setting, width=layout["widths"], train_size=layout["train_size"])
        _curves(right, by_width, "parameters", layout["models"], f"{phrase(setting)}; {layout['train_size']} rows")
        front = pareto_front(by_width)
        cells.loc[front.index, "pareto"] = True
        right.step(front["parameters"], front["mean"], where="post", color="0.75", linewidth=4, zorder=1)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right upper", handlelength=3)
    references = _matching(results.summary(), dataset=layout["dataset"], model=["Majority", "Bayes"])
    rates = [f"{row.model} {row.mean:.3f} at {phrase(row.setting)}" for row in references.itertuples()]
    return Plot(figure, cells, [f"For reference: {'; '.join(rates)}.", interval_note(cells), SHARED])


def pareto_front(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that are more accurate than every cell with no more parameters, smallest first."""
    ordered = cells.sort_values(["parameters", "mean"], ascending=[True, False])
    return ordered[ordered["mean"] > ordered["mean"].cummax().shift(fill_value=-1.0)]


def _cells(results: Results, layouts: Sequence[Layout]) -> pd.DataFrame:
    """The networks' accuracies, each with its parameter count."""
    summary = select(results.summary(), dataset=[layout["dataset"] for layout in layouts])
    keys = ["dataset", "setting", "model", "train_size", "width"]
    counts = select(summary, metric="parameters")[[*keys, "mean"]].rename(columns={"mean": "parameters"})
    return select(summary, metric="accuracy").merge(counts, on=keys)


def _matching(cells: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """Like `select`, but one empty panel does not stop the others from being drawn."""
    lists = {column: value if isinstance(value, list | tuple) else [value] for column, value in wanted.items()}
    return cells[cells[list(lists)].isin(lists).all(axis="columns")]


def _curves(axes: Axes, cells: pd.DataFrame, x: str, models: Sequence[str], title: str) -> None:
    wrapped = textwrap.fill(title.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"), 50)
    axes.set(title=wrapped, xlabel=LABELS[x], ylabel="Test accuracy", xscale="log")
    if cells.empty:
        mark_not_run(axes)
        return
    for index, model in enumerate(models):
        style = "--" if role_of(model) == "baseline" else "-"
        band(axes, cells[cells["model"] == model], x, label=model, linestyle=style, shade=0.07, **series(index))
    # With few seeds an interval can reach past what an accuracy can be.
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, 0), min(high, 1.005))
    if x == "train_size":
        axes.set_xticks(cells[x].unique())
    elif cells[x].max() < 100 * cells[x].min():
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.minorticks_off()
