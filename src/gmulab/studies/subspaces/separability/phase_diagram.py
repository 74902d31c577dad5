"""Figure 1: phase diagrams and thresholds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import with_interval
from gmulab.report.marks import on_panel_seeds, shared_cells
from gmulab.report.style import panels, series
from gmulab.studies.subspaces.drawing import log_ticks, median_and_range

_METHODS = {"exact": "Exact test", "projection": "Projection classifier", "theorem": "Theorem 3.1, δ = 0.05"}
_LABELS = {"dimension": "Ambient dimension d", "rank": "Rank r"}


def figure1(
    results: Results, rank: int, dimensions: Sequence[int], dimension: int, ranks: Sequence[int], widths: Sequence[int]
) -> Plot:
    metrics = results.metrics()
    shares = phase_shares(select(metrics, experiment="phase"), widths)
    figure, axes = panels(2, 2, size=(3.7, 3.0), sharey="row")
    _diagram(axes[0, 0], select(shares, rank=rank, dimension=list(dimensions)), "dimension", f"r = {rank}")
    _diagram(axes[0, 1], select(shares, dimension=dimension, rank=list(ranks)), "rank", f"d = {dimension}")
    figure.colorbar(axes[0, 1].collections[0], label="Share of trials separable")

    thresholds = on_panel_seeds(select(metrics, metric="threshold"), ["experiment"])
    by_dimension, by_rank = (select(thresholds, experiment=name) for name in ("by_dimension", "by_rank"))
    _thresholds(axes[1, 0], by_dimension, "dimension", f"r = {by_dimension['rank'].iloc[0]:g}")
    _thresholds(axes[1, 1], by_rank, "rank", f"d = {(by_rank['dimension'] / by_rank['rank']).iloc[0]:g}r")
    figure.legend(*axes[1, 1].get_legend_handles_labels(), loc="outside lower center", ncols=5, columnspacing=1)

    exponents = shared_cells(select(metrics, metric="exponent"), ["experiment"])
    fitted = {fit.model: with_interval(fit.mean, fit.low, fit.high, 2) for fit in exponents.itertuples()}
    for line, (model, exponent) in enumerate(reversed(fitted.items())):
        place = {"xy": (0.03, 0.94 - 0.07 * line), "xycoords": "axes fraction"}
        axes[1, 1].annotate(f"exponent {exponent}", color=series(list(_METHODS).index(model))["color"], **place)
    medians = thresholds.groupby(["experiment", "model", "metric", "dimension", "rank"])["value"]
    spread = medians.agg(value="median", low="min", high="max", n="size").reset_index()
    slopes = exponents.rename(columns={"mean": "value"})[["experiment", "model", "metric", "value", "low", "high", "n"]]
    span = exponents["setting"].iloc[0].removeprefix("rank=").replace("..", " to ")
    intervals = ", with 95% intervals over trials" if exponents["low"].notna().any() else ""
    note = f"{shares['n'].max()} trials. Exponents are fitted to ranks {span}{intervals}."
    return Plot(figure, pd.concat([shares, spread, slopes]), [note])


def phase_shares(trials: pd.DataFrame, widths: Sequence[int]) -> pd.DataFrame:
    """One row for each cell of the diagrams, from each trial's count of separable widths."""
    cells = trials.merge(pd.DataFrame({"width": widths, "needed": range(len(widths), 0, -1)}), how="cross")
    cells = cells.assign(separable=cells["value"] >= cells["needed"], metric="separable_share")
    grouped = cells.groupby(["experiment", "model", "metric", "dimension", "rank", "width"])["separable"]
    return grouped.agg(value="mean", n="size").reset_index()


def _diagram(axes: Axes, shares: pd.DataFrame, x: str, title: str) -> None:
    image = shares.pivot(index="width", columns=x, values="value")
    axes.pcolormesh(image.columns, image.index, image.to_numpy(), vmin=0, vmax=1, shading="nearest", rasterized=True)
    axes.set(xlabel=_LABELS[x], ylabel="Width D", title=title)
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True))


def _thresholds(axes: Axes, trials: pd.DataFrame, x: str, title: str) -> None:
    for index, (model, label) in enumerate(_METHODS.items()):
        median_and_range(axes, select(trials, model=model), x, "value", label=label, **series(index))
    ranks = trials.groupby(x)["rank"].first()
    for share, label, style in ((1, "r(r+1)", "--"), (0.5, "r(r+1)/2", ":")):
        axes.plot(ranks.index, share * ranks * (ranks + 1), style, color="black", linewidth=0.9, label=label)
    log_ticks(axes, np.asarray(ranks.index))
    axes.set(xlabel=_LABELS[x], ylabel="First separating width", yscale="log", title=title)
    axes.minorticks_off()
