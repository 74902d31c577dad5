"""Figures 4 to 7: accuracy against the training size, and against the number of parameters."""

import textwrap
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, LogLocator

from gmulab.report.content import Plot, Results, select
from gmulab.report.marks import means, on_panel_seeds, seeds_note, shared_cells
from gmulab.report.style import PAGE_WIDTH, mark_not_run, offset, panels, series_by_name
from gmulab.studies.synthetic.labels import phrase
from gmulab.studies.synthetic.networks import role_of

Layout = Mapping[str, Any]
TITLES = {"fourier": "Fourier series against noise", "subspace_distance": "Distance from a subspace"}
LABELS = {"train_size": "Training rows", "parameters": "Parameters"}
PANEL = ["dataset", "setting"]
REFERENCES = {"Majority": "the majority class", "Bayes": "the Bayes classifier"}
APART = "Marks for the same number of training rows are set slightly apart."
PAIRED = (
    "Each seed draws a new task, which is harder or easier for all the networks. So a bar is the interval of a "
    "network's lead over the mean of the networks on the same seed."
)


def single_units(results: Results, layouts: Sequence[Layout]) -> Plot:
    """One panel for each row of each experiment, each with its own legend of parameter counts."""
    cells = _with_parameters(results, shared_cells(_accuracies(results, layouts), PANEL))
    shown = [(layout, setting) for layout in layouts for setting in layout["settings"]]
    styles = series_by_name(model for layout in layouts for model in layout["models"])
    figure, axes = panels(1, len(shown), size=(PAGE_WIDTH / 2, 4.2))
    for panel, (layout, setting) in zip(axes[0], shown, strict=True):
        own = _matching(cells, dataset=layout["dataset"], setting=setting, width=layout["width"])
        own_styles = {model: styles[model] for model in layout["models"]}
        _curves(panel, own, "train_size", own_styles, f"{TITLES[layout['dataset']]}\n{phrase(setting)}")
        lines, models = panel.get_legend_handles_labels()
        counts = own.groupby("model")["parameters"].first()
        labels = [f"{model} ({counts[model]:,.0f})" for model in models]
        panel.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, columnspacing=1)
    notes = [seeds_note(cells, cells["dataset"].map(TITLES))]
    if _has_bars(cells):
        notes.append(APART)
    return Plot(figure, cells, notes)


def scaling(results: Results, layouts: Sequence[Layout]) -> Plot:
    """For each row of one experiment, a panel against the training size and a panel against the parameter count."""
    (layout,) = layouts
    accuracies = _accuracies(results, layouts)
    cells = _with_parameters(results, _with_paired_intervals(accuracies)).assign(pareto=False)
    styles = series_by_name(layout["models"])
    # GMUs of different orders can score alike. A broad, pale first line still shows beneath the second.
    solid = [model for model in layout["models"] if role_of(model) != "baseline"]
    if len(solid) > 1:
        styles[solid[0]] |= {"linewidth": 2.6, "markersize": 4.5, "alpha": 0.55}
    figure, axes = panels(len(layout["settings"]), 2, size=(PAGE_WIDTH / 2, 3.0))
    for (left, right), setting in zip(axes, layout["settings"], strict=True):
        by_size = _matching(cells, setting=setting, width=layout["width"], train_size=layout["train_sizes"])
        _curves(left, by_size, "train_size", styles, f"{phrase(setting)}\nWidth {layout['width']}")
        by_width = _matching(cells, setting=setting, width=layout["widths"], train_size=layout["train_size"])
        _curves(right, by_width, "parameters", styles, f"{phrase(setting)}\n{layout['train_size']:,} training rows")
        front = pareto_front(by_width)
        cells.loc[front.index, "pareto"] = True
        right.step(front["parameters"], front["mean"], where="post", color="0.82", linewidth=4, zorder=1)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5, handlelength=3)
    notes = [_references_note(results, accuracies), seeds_note(cells, cells["setting"].map(phrase))]
    if _has_bars(cells):
        notes += [PAIRED, APART]
    return Plot(figure, cells, notes)


def pareto_front(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that are more accurate than every cell with no more parameters, smallest first."""
    ordered = cells.sort_values(["parameters", "mean"], ascending=[True, False])
    return ordered[ordered["mean"] > ordered["mean"].cummax().shift(fill_value=-1.0)]


def _accuracies(results: Results, layouts: Sequence[Layout]) -> pd.DataFrame:
    """The networks' accuracies on every seed."""
    datasets = [layout["dataset"] for layout in layouts]
    models = [model for layout in layouts for model in layout["models"]]
    return select(results.metrics(), metric="accuracy", dataset=datasets, model=models)


def _with_parameters(results: Results, cells: pd.DataFrame) -> pd.DataFrame:
    keys = [*PANEL, "model", "train_size", "width"]
    counts = select(results.summary(), metric="parameters")[[*keys, "mean"]]
    return cells.merge(counts.rename(columns={"mean": "parameters"}), on=keys)


def _with_paired_intervals(accuracies: pd.DataFrame) -> pd.DataFrame:
    """The cells of `accuracies`, with intervals that are paired by seed.

    Each seed draws a task that is harder or easier for all the networks. To remove that shared variation, the width of
    an interval comes from the network's lead over the mean of all the networks on the same seed.
    """
    cells = shared_cells(accuracies, PANEL)
    shared = on_panel_seeds(accuracies, PANEL)
    common = shared.groupby([*PANEL, "train_size", "width", "seed"])["value"].transform("mean")
    leads = shared_cells(shared.assign(value=shared["value"] - common), PANEL)
    keys = [*PANEL, "model", "train_size", "width"]
    half = cells[keys].merge(leads, on=keys).eval("high - mean")
    return cells.assign(low=cells["mean"] - half, high=cells["mean"] + half)


def _references_note(results: Results, accuracies: pd.DataFrame) -> str:
    """The caption's sentences on what the majority-class and Bayes classifiers score, on the figure's seeds."""
    shown = on_panel_seeds(accuracies, PANEL)[[*PANEL, "seed"]].drop_duplicates()
    references = _matching(results.metrics(), metric="accuracy", model=list(REFERENCES)).merge(shown)
    sentences = []
    for setting, own in references.groupby("setting", sort=False):
        scores = own.groupby("model", sort=False)["value"].mean()
        rates = " and ".join(f"{REFERENCES[model]} scores {score:.3f}" for model, score in scores.items())
        sentences.append(f"At {phrase(setting)}, {rates}.")
    return " ".join(sentences)


def _matching(cells: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """Like `select`, but one empty panel does not stop the others from being drawn."""
    lists = {column: value if isinstance(value, list | tuple) else [value] for column, value in wanted.items()}
    return cells[cells[list(lists)].isin(lists).all(axis="columns")]


def _has_bars(cells: pd.DataFrame) -> bool:
    return bool(cells["low"].notna().any())


def _curves(axes: Axes, cells: pd.DataFrame, x: str, styles: Mapping[Hashable, Mapping[str, Any]], title: str) -> None:
    lines = title.replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}").splitlines()
    wrapped = "\n".join(textwrap.fill(line, 44) for line in lines)
    axes.set(title=wrapped, xlabel=LABELS[x], ylabel="Test accuracy", xscale="log")
    if cells.empty:
        mark_not_run(axes)
        return
    models = [str(model) for model in styles if model in set(cells["model"])]
    # All the networks have the same training sizes, so their marks are shifted apart to keep the error bars visible.
    room = (cells[x].max() / cells[x].min()) ** 0.06 if x == "train_size" and _has_bars(cells) else 1
    for index, model in enumerate(models):
        own = cells[cells["model"] == model].sort_values(x)
        dashes = "--" if role_of(model) == "baseline" else "-"
        places = own[x] * room ** offset(index, len(models))
        means(axes, own, places, shade=0.35, label=model, linestyle=dashes, **styles[model])
    # With few seeds, an interval can reach below 0 or above 1, which no accuracy can.
    low, high = axes.get_ylim()
    axes.set_ylim(max(low, 0), min(high, 1 + 0.02 * (high - low)))
    if x == "train_size":
        axes.set_xticks(cells[x].unique())
    elif cells[x].max() < 100 * cells[x].min():
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.minorticks_off()
