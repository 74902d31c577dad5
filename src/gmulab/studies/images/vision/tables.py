"""Tables 4 to 8. A layout names one `experiment`, and its `dataset`, `models` and `settings`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gmulab.models.roles import label
from gmulab.report.content import NotRun, Results, Table, select
from gmulab.report.grids import comparison_grid, grid, interval_note
from gmulab.report.labels import readable
from gmulab.report.published import published
from gmulab.studies.images.scores import describe, row_names, with_means

Layout = Mapping[str, Any]
PARTS_OF_TABLE_4 = {"mnist": "4a", "cifar10": "4c"}
METRICS = {"accuracy": "", "accuracy_tta": " adapted"}


def table4(results: Results, layouts: Sequence[Layout], left_out: Sequence[str]) -> Table:
    cells = select(with_means(results.metrics(), results.summary(), fewest=2), metric="accuracy")
    panels = {}
    for layout in layouts:
        own = cells[cells["dataset"] == layout["dataset"]]
        rows = row_names(layout["settings"], own)
        panel = grid(
            own, "setting", "model", row_names=rows, column_names={model: label(model) for model in layout["models"]}
        )
        panels[describe(layout["dataset"], own)] = panel
        panels |= _published(PARTS_OF_TABLE_4.get(layout["experiment"], ""))
    return Table(panels, cells, [interval_note(cells), *_not_run(left_out)])


def adaptation_table(results: Results, layout: Layout | None, number: str) -> Table:
    if layout is None:
        raise NotRun
    cells = select(
        with_means(results.metrics(), results.summary(), fewest=2), dataset=layout["dataset"], metric=list(METRICS)
    )
    columns = [label(model) + suffix for model in layout["models"] for suffix in METRICS.values()]
    rows = row_names(layout["settings"], cells)
    panel = grid(_with_columns(cells), "setting", "column", row_names=rows, column_names=columns)
    return Table({describe(layout["dataset"], cells): panel, **_published(number)}, cells, [interval_note(cells)])


def table8(results: Results, datasets: Sequence[str]) -> Table:
    tests, cells = results.comparisons(), results.summary()
    if tests.empty:
        raise NotRun
    shown = tests.assign(name=tests["name"].str.replace(r"\w+", lambda word: readable(word[0]), regex=True))
    panels = {str(family): comparison_grid(rows) for family, rows in shown.groupby("family", sort=False)}
    tested = [name for name in datasets if tests["name"].str.startswith(f"{name}: ").any()]
    data = "; ".join(describe(name, cells[cells["dataset"] == name]) for name in tested)
    seeds = " to ".join(map(str, sorted({cells["n"].min(), cells["n"].max()})))
    basis = f"Data: {data}. Seeds: {seeds}."
    return Table(panels, tests, [basis, *_not_run([name for name in datasets if name not in tested])])


def _with_columns(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.assign(column=cells["model"].map(label) + cells["metric"].map(METRICS))


def _published(number: str) -> dict[str, pd.DataFrame]:
    """The paper's table `number` as a panel, if it has one."""
    if (cells := published(number).rename(columns={"value": "mean"})).empty:
        return {}
    panel = grid(_with_columns(cells), "setting", "column", row_names=row_names(list(cells["setting"]), cells))
    return {f"Published for {cells['dataset'][0]}": panel}


def _not_run(names: Sequence[str]) -> list[str]:
    return [f"These were not run: {', '.join(map(readable, names))}."] if names else []
