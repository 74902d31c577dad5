"""Tables 4 to 8. A layout names one experiment's `dataset`, `models` and `settings`."""

from collections.abc import Mapping, Sequence
from typing import Any

from gmulab.report.cells import comparison_grid, grid, interval_note
from gmulab.report.content import NotRun, Results, Table, select
from gmulab.studies.vision.scores import describe, row_names, with_means

Layout = Mapping[str, Any]
METRICS = {"accuracy": "", "accuracy_tta": " adapted"}


def table4(results: Results, layouts: Sequence[Layout], left_out: Sequence[str]) -> Table:
    cells = select(with_means(results.metrics(), results.summary()), metric="accuracy")
    panels = {}
    for layout in layouts:
        own = cells[cells["dataset"] == layout["dataset"]]
        rows = row_names(layout["settings"], own)
        panel = grid(own, "setting", "model", row_names=rows, column_names=layout["models"])
        panels[describe(layout["dataset"], own)] = panel
    return Table(panels, cells, [interval_note(cells), *_not_run(left_out)])


def adaptation_table(results: Results, layout: Layout | None) -> Table:
    if layout is None:
        raise NotRun
    cells = select(with_means(results.metrics(), results.summary()), dataset=layout["dataset"], metric=list(METRICS))
    columns = [model + suffix for model in layout["models"] for suffix in METRICS.values()]
    named = cells.assign(column=cells["model"] + cells["metric"].map(METRICS))
    panel = grid(named, "setting", "column", row_names=row_names(layout["settings"], cells), column_names=columns)
    return Table({describe(layout["dataset"], cells): panel}, cells, [interval_note(cells)])


def table8(results: Results, datasets: Sequence[str]) -> Table:
    tests, cells = results.comparisons(), results.summary()
    if tests.empty:
        raise NotRun
    panels = {str(family): comparison_grid(rows) for family, rows in tests.groupby("family", sort=False)}
    tested = [name for name in datasets if tests["name"].str.startswith(f"{name}: ").any()]
    data = "; ".join(describe(name, cells[cells["dataset"] == name]) for name in tested)
    basis = f"Data: {data}. Seeds: {cells['n'].min()}."
    return Table(panels, tests, [basis, *_not_run([name for name in datasets if name not in tested])])


def _not_run(names: Sequence[str]) -> list[str]:
    return [f"These were not run: {', '.join(names)}."] if names else []
