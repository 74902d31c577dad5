"""Table 2."""

from collections.abc import Sequence

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid, interval_note
from gmulab.report.labels import readable
from gmulab.studies.images.scores import describe


def table2(results: Results, domains: Sequence[tuple[str, Sequence[str]]]) -> Table:
    """A panel for each of `domains`, which are datasets with the models trained on them."""
    cells, panels = select(results.summary(), metric="accuracy"), {}
    for source, models in domains:
        own = cells[cells["setting"] == f"train={source}"]
        rows, columns = {name: readable(name) for name, _ in domains}, {model: readable(model) for model in models}
        panel = grid(own, "dataset", "model", row_names=rows, column_names=columns)
        panels[f"Trained on {describe(source, own[own['dataset'] == source])}"] = panel.rename_axis("Tested on")
    return Table(panels, cells, [interval_note(cells)])
