"""The tabular study's tables."""

from collections.abc import Sequence

from gmulab.report.cells import comparison_grid, grid, interval_note
from gmulab.report.content import Results, Table, select

NAMES = {"tabular_resnet": "ResNet", "gmu_s": "GMU-S"}


def table3(results: Results, datasets: Sequence[str]) -> Table:
    cells = select(results.summary(), metric="balanced_accuracy", model=list(NAMES))
    panels = {
        "": grid(cells, "dataset", "model", row_names=datasets, column_names=NAMES),
        "Across datasets": comparison_grid(results.comparisons()),
    }
    return Table(panels, cells, [interval_note(cells)])
