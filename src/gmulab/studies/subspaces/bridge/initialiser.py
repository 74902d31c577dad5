"""Training from the SVD initialiser against training from a random start."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from gmulab.report.content import Plot, Results, select
from gmulab.report.marks import curve, on_panel_seeds, seeds_note, shared_cells
from gmulab.report.style import COLOURS, panels
from gmulab.stats.intervals import mean_interval
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL
from gmulab.studies.subspaces.drawing import dataset_title

_STARTS = {"trained_gmu": "Random start", "svd_trained_gmu": "SVD start"}


def figure(results: Results) -> Plot:
    metrics = select(results.metrics(), metric="epoch_accuracy")
    cells = shared_cells(metrics, ["dataset"])
    datasets = cells["dataset"].unique()
    widths = cells["width"].unique()
    plot, grid = panels(len(datasets), len(widths), size=(3.4, 2.5), sharex=True, sharey="row")
    runs = on_panel_seeds(metrics, ["dataset"])
    notes = [seeds_note(cells, cells["dataset"].map(dataset_title))]
    notes.append("The SVD start's gain in points of accuracy, paired by seed, after the first epoch and the last:")
    for row, dataset in zip(grid, datasets, strict=True):
        for axes, width in zip(row, widths, strict=True):
            for index, (model, label) in enumerate(_STARTS.items()):
                own = select(cells, dataset=dataset, width=width, model=model)
                curve(axes, own, "epoch", label=label, color=COLOURS[index], linestyle=("--", "-")[index])
            title = f"{dataset_title(dataset)}, {width:g} units"
            axes.set_title(title)
            notes.append(f"{title}: {_gains(select(runs, dataset=dataset, width=width))}.")
        row[0].set_ylabel("Test accuracy")
    for axes in grid[-1]:
        axes.set_xlabel("Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    grid[0, 0].legend(loc="lower right")
    return Plot(plot, cells.dropna(axis="columns", how="all"), notes)


def _gains(runs: pd.DataFrame) -> str:
    scores = runs.pivot(index=["epoch", "seed"], columns="model", values="value")
    points = 100 * (scores["svd_trained_gmu"] - scores["trained_gmu"])
    return " and ".join(_gain(points[epoch]) for epoch in (runs["epoch"].min(), runs["epoch"].max()))


def _gain(points: pd.Series) -> str:
    gain = mean_interval(points)
    if gain.n >= FEWEST_FOR_AN_INTERVAL:
        return f"{gain.mean:+.1f} ± {gain.high - gain.mean:.1f}"
    each = ", ".join(f"{value:+.1f}" for value in points)
    return each if gain.n == 1 else f"{gain.mean:+.1f} ({each})"
