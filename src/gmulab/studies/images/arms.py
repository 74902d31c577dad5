"""The table of a study whose arms are each scored on every corruption."""

from collections.abc import Sequence

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid, interval_note
from gmulab.studies.images.scores import MEAN, describe, with_means

Labels = Sequence[tuple[str, str]]


def accuracies(results: Results) -> pd.DataFrame:
    return select(with_means(results.metrics(), results.summary()), metric="accuracy")


def scores(results: Results, labels: Labels) -> Table:
    cells, shown = accuracies(results), {}
    for dataset, own in cells.groupby("dataset", sort=False):
        rows = {name: label for name, label in labels if name in set(own["model"])}
        each = {name: name.replace("_", " ") for name in sorted(set(own["setting"]) - {"clean", MEAN})}
        overall = grid(own, "model", "setting", row_names=rows, column_names={"clean": "Clean", MEAN: "Corrupted"})
        means = grid(own.drop(columns="low"), "model", "setting", row_names=rows, column_names=each, digits=2)
        shown[describe(str(dataset), own)] = pd.concat([overall, means], axis=1)
    return Table(shown, cells, ["Corrupted is the mean over the corruptions that follow it.", interval_note(cells)])
