"""Table 2."""

from collections.abc import Sequence

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid, not_run_notes, what_was_run
from gmulab.report.labels import readable
from gmulab.report.seeds import on_shared_seeds, seed_notes
from gmulab.stats.summaries import summarise_seeds
from gmulab.studies.images.scores import describe

KEYS = ["dataset", "setting"]


def table2(results: Results, domains: Sequence[tuple[str, Sequence[str]]]) -> Table:
    """A panel for each of `domains`, which are datasets with the models trained on them."""
    metrics = select(results.metrics(), metric="accuracy")
    cells = summarise_seeds(on_shared_seeds(metrics, KEYS))
    rows = {name: readable(name) for name, _ in domains}
    panels = {}
    absent = []
    for source, models in domains:
        own = cells[cells["setting"] == f"train={source}"]
        if own.empty:
            absent.append(f"training on {readable(source)}")
            continue
        columns = {model: readable(model) for model in models}
        panel = what_was_run(grid(own, "dataset", "model", row_names=rows, column_names=columns))
        panels[f"Trained on {describe(source, own[own['dataset'] == source])}"] = panel.rename_axis("Tested on")
        untested = [name for name in rows.values() if name not in panel.index]
        absent += [f"testing the networks for {readable(source)} on {name}" for name in untested]
        absent += [f"{name} on {readable(source)}" for name in columns.values() if name not in panel.columns]
    notes = [*seed_notes(metrics, KEYS), *not_run_notes(absent)]
    if len(domains) > 1 and (cells["setting"] == "train=" + cells["dataset"]).all():
        notes.append("So these scores say nothing about transfer between datasets.")
    return Table(panels, cells, notes)
