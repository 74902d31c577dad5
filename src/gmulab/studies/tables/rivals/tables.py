"""The rivals' scores, the tests against them, and how many trials and CPU seconds each model used."""

from collections.abc import Sequence

import pandas as pd

from gmulab.models.roles import label
from gmulab.report.content import Results, Table, select
from gmulab.report.grids import comparison_grid, grid, not_run_notes, what_was_run, wilcoxon_note
from gmulab.report.seeds import on_shared_seeds, seed_notes
from gmulab.stats.summaries import summarise_seeds
from gmulab.studies.tables.glossary import glossary

EFFORT = {"trials": "Trials", "cpu_seconds": "CPU seconds"}


def table(results: Results, datasets: Sequence[str], models: Sequence[str]) -> Table:
    names = {model: label(model) for model in models}
    metrics = select(results.metrics(), metric="balanced_accuracy")
    cells = summarise_seeds(on_shared_seeds(metrics, ["dataset"]))
    scores = what_was_run(grid(cells, "dataset", "model", row_names=datasets, column_names=names))
    effort = select(results.summary(), metric=list(EFFORT))
    medians = effort.groupby(["metric", "model"], as_index=False)["mean"].median()
    spent = what_was_run(grid(medians, "metric", "model", row_names=EFFORT, column_names=names, digits=0))
    panels = {"": scores, "Tuning on a split: the median over the datasets": spent.rename_axis("Effort")}
    notes = [
        *glossary(models),
        *seed_notes(metrics, ["dataset"]),
        "Each seed has its own split. The splits share rows, which narrows any interval.",
    ]
    tests = results.comparisons()
    if not tests.empty:
        panels["Across datasets"] = comparison_grid(tests)
        notes.append(f"{wilcoxon_note('dataset')} Holm's correction covers them all.")
    absent = [name for name in datasets if name not in scores.index]
    absent += [name for name in names.values() if name not in scores.columns]
    return Table(panels, pd.concat([cells, effort], ignore_index=True), [*notes, *not_run_notes(absent)])
