"""Clean and corrupted accuracy at a glance."""

from collections.abc import Sequence

from gmulab.report.bars import bars
from gmulab.report.content import Plot, Results, select
from gmulab.report.labels import heading
from gmulab.studies.images.scores import MEAN, datasets_note, figure_cells

TESTS = {"clean": "Clean", MEAN: "Corrupted"}


def summary(results: Results, labels: Sequence[tuple[str, str]], datasets: Sequence[str]) -> Plot:
    """A panel for each of `datasets`, with the models that have one of the `labels`."""
    names = dict(labels)
    metrics = select(results.metrics(), metric="accuracy", model=list(names), dataset=list(datasets))
    cells = select(figure_cells(metrics), setting=list(TESTS))
    named = cells.assign(model=cells["model"].map(names), test=cells["setting"].map(TESTS))
    figure = bars({heading(str(dataset)): own for dataset, own in named.groupby("dataset", sort=False)})
    return Plot(figure, cells, ["Corrupted is the mean over the corruptions.", datasets_note(cells)])
