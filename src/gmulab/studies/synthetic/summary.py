"""Table 1 at a glance."""

from collections.abc import Sequence

from gmulab.report.bars import bars
from gmulab.report.content import Plot, Results, select
from gmulab.report.marks import seeds_note, shared_cells


def summary(results: Results, models: Sequence[str]) -> Plot:
    rows = select(results.metrics(), metric="accuracy", model=list(models))
    rows = rows.assign(test=rows["setting"].str.endswith("test=ood").map({False: "No shift", True: "Under shift"}))
    seeds = rows.groupby(["model", "metric", "test", "seed"], sort=False, as_index=False)["value"].mean()
    cells = shared_cells(seeds, ["metric"])
    return Plot(bars({"Sparse linear tasks": cells}), cells.rename(columns={"test": "setting"}), [seeds_note(cells)])
