"""Each table's scores with and without dropout, and the tests across tables."""

from collections.abc import Sequence

from gmulab.models.roles import label
from gmulab.report.content import Results, Table, select
from gmulab.report.grids import comparison_grid, grid, interval_note


def scores(results: Results, datasets: Sequence[str], models: Sequence[str]) -> Table:
    cells = select(results.summary(), metric="balanced_accuracy")
    columns = {model: label(model) for model in models}
    panels = {"": grid(cells, "dataset", "model", row_names=datasets, column_names=columns)}
    notes = [interval_note(cells)]
    tests = results.comparisons()
    if not tests.empty:
        panels["Across datasets"] = comparison_grid(tests)
        notes.append("The tests are two-sided, with one pair of means over seeds for each dataset.")
    return Table(panels, cells, notes)
