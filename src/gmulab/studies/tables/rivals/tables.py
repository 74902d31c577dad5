"""The rivals' scores, the tests against them, and what each made of its budget."""

from collections.abc import Sequence

import pandas as pd

from gmulab.models.roles import label
from gmulab.report.content import Results, Table, select
from gmulab.report.grids import comparison_grid, grid, interval_note


def table(results: Results, datasets: Sequence[str], models: Sequence[str]) -> Table:
    summary, names = results.summary(), {model: label(model) for model in models}
    cells = select(summary, metric="balanced_accuracy")
    effort = {"trials": "Trials", "cpu_seconds": "CPU seconds"}
    medians = select(summary, metric=list(effort)).groupby(["metric", "model"], as_index=False)["mean"].median()
    spent = grid(medians, "metric", "model", row_names=effort, column_names=names, digits=0)
    panels = {
        "": grid(cells, "dataset", "model", row_names=datasets, column_names=names),
        "On the median table": spent.rename_axis("Effort"),
    }
    if not (tests := results.comparisons()).empty:
        panels["Across datasets"] = comparison_grid(tests)
    notes = [interval_note(cells), "Each seed has its own split. The splits share rows, which narrows any interval."]
    return Table(panels, pd.concat([cells, select(summary, metric=list(effort))], ignore_index=True), notes)
