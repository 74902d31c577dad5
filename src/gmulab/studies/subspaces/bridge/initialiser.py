"""Training from the SVD initialiser against training from a random start."""

import pandas as pd
from matplotlib.ticker import MaxNLocator

from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import interval_note
from gmulab.report.style import COLOURS, band, panels
from gmulab.stats.intervals import mean_interval
from gmulab.studies.subspaces.drawing import dataset_title

_STARTS = {"trained_gmu": "Random start", "svd_trained_gmu": "SVD start"}


def figure(results: Results) -> Plot:
    cells = select(results.summary(), metric="epoch_accuracy")
    datasets, widths = cells["dataset"].unique(), cells["width"].unique()
    plot, grid = panels(len(datasets), len(widths), size=(3.4, 2.5), sharex=True, sharey="row")
    runs, notes = select(results.metrics(), metric="epoch_accuracy"), [interval_note(cells)]
    notes.append("The SVD start's gain in points of accuracy, paired by seed, after the first epoch and the last:")
    for row, dataset in zip(grid, datasets, strict=True):
        for axes, width in zip(row, widths, strict=True):
            for index, (model, label) in enumerate(_STARTS.items()):
                curve = select(cells, dataset=dataset, width=width, model=model)
                band(axes, curve, "epoch", label=label, color=COLOURS[index], linestyle=("--", "-")[index])
            axes.set_title(title := f"{dataset_title(dataset)}, {width:g} units")
            notes.append(f"{title}: {_gains(select(runs, dataset=dataset, width=width))}.")
        means = select(cells, dataset=dataset)["mean"]
        row[0].set(ylabel="Test accuracy", ylim=(means.min() - 0.02, means.max() + 0.02))
    for axes in grid[-1]:
        axes.set_xlabel("Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    grid[0, 0].legend(loc="lower right")
    return Plot(plot, cells.dropna(axis="columns", how="all"), notes)


def _gains(runs: pd.DataFrame) -> str:
    scores = runs.pivot(index=["epoch", "seed"], columns="model", values="value")
    points = 100 * (scores["svd_trained_gmu"] - scores["trained_gmu"])
    gains = [mean_interval(points[epoch]) for epoch in (runs["epoch"].min(), runs["epoch"].max())]
    return " and ".join(f"{g.mean:+.1f}" + (f" ± {g.high - g.mean:.1f}" if g.n > 1 else "") for g in gains)
