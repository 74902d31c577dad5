"""The table of lemmas."""

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid, interval_note

_EXTREMES = {"claimed_min": "E min", "sampled_min": "Sampled min", "claimed_max": "E max", "sampled_max": "Sampled max"}
_MOMENTS = {"gamma1": "γ1", "smallest": "Smallest", "mean": "Mean", "largest": "Largest", "gamma2": "γ2"}
_SAMPLED = {"sampled_smallest": "Smallest", "sampled_largest": "Largest"}
_ROUNDING = 1e-9


def lemma_table(results: Results) -> Table:
    cells = select(results.summary(), experiment="lemmas")
    # Formulas and quadrature are the same in every trial, so they have no interval.
    shown = cells.assign(low=cells["low"].where(cells["metric"].str.startswith("sampled")))
    extremes, moments = (
        select(shown, model="B.1"),
        select(shown, model="B.2 to B.4").rename(columns={"setting": "angles"}),
    )
    values = moments.pivot(index="angles", columns="metric", values="mean")

    def between(low: str, high: str) -> pd.Series:
        return (values["gamma1"] <= values[low] + _ROUNDING) & (values[high] <= values["gamma2"] + _ROUNDING)

    holds = {
        "B.2": values["spectrum_error"] < _ROUNDING,
        "B.3": values["largest"] - values["smallest"] < _ROUNDING,
        "B.4": between("smallest", "largest"),
        "B.4 for the mean": between("mean", "mean"),
    }
    verdicts = {lemma: truth.map({True: "holds", False: "fails"}) for lemma, truth in holds.items()}
    panels = {
        "B.1: two χ² variables": grid(extremes, "setting", "metric", column_names=_EXTREMES),
        "Eigenvalues of E[aa'] - I": grid(moments, "angles", "metric", column_names=_MOMENTS).assign(**verdicts),
        "The same, sampled along the principal vectors": grid(moments, "angles", "metric", column_names=_SAMPLED),
    }
    worst = values["spectrum_error"].max()
    return Table(panels, cells, [interval_note(cells), f"B.2's eigenvalues match to about {worst:.0e}."])
