"""Tables 4 to 8. A "layout" is a dict that gives one `experiment`'s name, `dataset`, `models` and `settings`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gmulab.models.roles import label
from gmulab.report.content import NotRun, Results, Table, select
from gmulab.report.grids import comparison_grid, count_range, grid, not_run_notes, what_was_run
from gmulab.report.labels import readable
from gmulab.report.published import published
from gmulab.report.seeds import on_shared_seeds, seed_notes
from gmulab.stats.summaries import summarise_seeds
from gmulab.studies.images.scores import describe, row_names, with_means

Layout = Mapping[str, Any]
PARTS_OF_TABLE_4 = {"mnist": "4a", "cifar10": "4c"}
METRICS = {"accuracy": "", "accuracy_tta": " adapted"}
ROWS = "Test images"
NAMES = "A network with GMU in its name has GMUs as its first layer, whose order is any number in brackets."


def table4(results: Results, layouts: Sequence[Layout], left_out: Sequence[str]) -> Table:
    metrics = select(results.metrics(), metric="accuracy")
    cells = _cells(metrics)
    panels = {}
    absent = [readable(name) for name in left_out]
    for layout in layouts:
        dataset = layout["dataset"]
        own = cells[cells["dataset"] == dataset]
        if own.empty:
            absent.append(readable(dataset))
            continue
        rows = row_names(layout["settings"], own)
        columns = {model: label(model) for model in layout["models"]}
        planned = grid(own, "setting", "model", row_names=rows, column_names=columns)
        title = describe(dataset, own)
        if cells["n"].nunique() > 1:
            title += f" (seeds: {count_range(own['n'])})"
        panels[title] = what_was_run(planned).rename_axis(ROWS)
        panels |= _published(PARTS_OF_TABLE_4.get(layout["experiment"], ""))
        absent += [f"{name} on {readable(dataset)}" for name in _gaps(planned)]
    return Table(panels, cells, [NAMES, *seed_notes(metrics, ["dataset"]), *not_run_notes(absent)])


def adaptation_table(results: Results, layout: Layout | None, number: str) -> Table:
    if layout is None:
        raise NotRun
    metrics = select(results.metrics(), dataset=layout["dataset"], metric=list(METRICS))
    cells = _cells(metrics)
    columns = [label(model) + suffix for model in layout["models"] for suffix in METRICS.values()]
    rows = row_names(layout["settings"], cells)
    planned = grid(_with_columns(cells), "setting", "column", row_names=rows, column_names=columns)
    panels = {describe(layout["dataset"], cells): what_was_run(planned).rename_axis(ROWS), **_published(number)}
    return Table(panels, cells, [NAMES, *seed_notes(metrics, ["dataset"]), *not_run_notes(_gaps(planned))])


def table8(results: Results, datasets: Sequence[str]) -> Table:
    tests = results.comparisons()
    if tests.empty:
        raise NotRun
    shown = tests.assign(name=tests["name"].str.replace(r"\w+", lambda word: readable(word[0]), regex=True))
    panels = {str(family): comparison_grid(rows) for family, rows in shown.groupby("family", sort=False)}
    tested = [name for name in datasets if tests["name"].str.startswith(f"{name}: ").any()]
    cells = select(results.summary(), dataset=tested)
    data = "; ".join(describe(name, cells[cells["dataset"] == name]) for name in tested)
    notes = [
        "Differences are in accuracy, and their intervals are across the corruptions, not across seeds.",
        f"Data: {data}. Seeds: {count_range(cells['n'])}.",
        *not_run_notes([readable(name) for name in datasets if name not in tested]),
    ]
    return Table(panels, tests, notes)


def _cells(metrics: pd.DataFrame) -> pd.DataFrame:
    shared = on_shared_seeds(metrics, ["dataset"])
    return summarise_seeds(with_means(shared, fewest=2))


def _gaps(planned: pd.DataFrame) -> list[str]:
    """The rows and columns of a panel in which nothing was run."""
    shown = what_was_run(planned)
    return [*planned.index.difference(shown.index, sort=False), *planned.columns.difference(shown.columns, sort=False)]


def _with_columns(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.assign(column=cells["model"].map(label) + cells["metric"].map(METRICS))


def _published(number: str) -> dict[str, pd.DataFrame]:
    """The paper's table `number` as a panel under its title, or nothing if there is no such table."""
    cells = published(number).rename(columns={"value": "mean"})
    if cells.empty:
        return {}
    panel = grid(_with_columns(cells), "setting", "column", row_names=row_names(list(cells["setting"]), cells))
    return {f"Published for {cells['dataset'][0]}": panel.rename_axis(ROWS)}
