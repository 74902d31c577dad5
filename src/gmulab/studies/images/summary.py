"""Clean and corrupted accuracy at a glance."""

from collections.abc import Sequence

from gmulab.report.bars import bars
from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import interval_note
from gmulab.report.labels import heading
from gmulab.studies.images.scores import MEAN, by_test, with_means


def summary(results: Results, labels: Sequence[tuple[str, str]], datasets: Sequence[str]) -> Plot:
    """A panel for each of `datasets`, with the models that have one of the `labels`."""
    wanted, names = {"metric": "accuracy", "dataset": list(datasets)}, dict(labels)
    rows = by_test(select(results.metrics(), model=list(names), **wanted))
    seeds = rows.groupby(["dataset", "model", "test", "seed"], sort=False, as_index=False)["value"].mean()
    seeds = seeds.assign(model=seeds["model"].map(names), test=seeds["test"].str.capitalize())
    figure = bars({heading(str(dataset)): own for dataset, own in seeds.groupby("dataset", sort=False)})
    cells = select(with_means(results.metrics(), results.summary()), setting=["clean", MEAN], **wanted)
    return Plot(figure, cells, ["Corrupted is the mean over the corruptions.", interval_note(cells)])
