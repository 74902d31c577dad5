"""Table 1 at a glance."""

from collections.abc import Sequence

from gmulab.report.bars import bars
from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import interval_note
from gmulab.stats.summaries import summarise_seeds


def summary(results: Results, models: Sequence[str]) -> Plot:
    rows = select(results.metrics(), metric="accuracy", model=list(models))
    rows = rows.assign(test=rows["setting"].str.endswith("test=ood").map({False: "No shift", True: "Under shift"}))
    seeds = rows.groupby(["model", "test", "seed"], sort=False, as_index=False)["value"].mean()
    cells = summarise_seeds(seeds.rename(columns={"test": "setting"}).assign(metric="accuracy"))
    return Plot(bars({"Sparse linear tasks": seeds}), cells, [interval_note(cells)])
