"""The tables of lemmas and of guarantees."""

import re

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid, interval_note

_EXTREMES = {"claimed_min": "E min", "sampled_min": "Sampled min", "claimed_max": "E max", "sampled_max": "Sampled max"}
_MOMENTS = {"gamma1": "γ1", "smallest": "Smallest", "mean": "Mean", "largest": "Largest", "gamma2": "γ2"}
_SAMPLED = {"sampled_smallest": "Smallest", "sampled_largest": "Largest"}
_ROUNDING = 1e-9
_EXACT = {"exact": "Width that separates"}
_AT_ANGLES = {
    "bound": "Theorem's width",
    "succeeds": "Share that succeeds there",
    "tail_ratio": "B.5",
    "moment_ratio": "B.6",
}
# Each experiment, with its panel's title, the name of its rows, and its columns.
_GUARANTEES = (
    ("angles", "Two subspaces at chosen angles", "Angles", _EXACT | _AT_ANGLES),
    ("ranks", "Two subspaces of unequal ranks", "Ranks", _EXACT | {"enough": "Width that is proved to suffice"}),
    (
        "classes",
        "Corollary 3.2",
        "Subspaces",
        _EXACT | {"projection": "The proof's classifier", "bound": "Corollary's width"},
    ),
)
_DIGITS = {"exact": 1, "succeeds": 2, "tail_ratio": 2, "moment_ratio": 2}


def lemma_table(results: Results) -> Table:
    cells = select(results.summary(), experiment="lemmas")
    # Formulas and quadrature are the same in every trial, so they have no interval.
    shown = _plain(cells, ~cells["metric"].str.startswith("sampled"))
    extremes = select(shown, model="B.1")
    moments = select(shown, model="B.2 to B.4").rename(columns={"setting": "angles"})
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
    notes = [
        "In B.1, each variable has m degrees of freedom, and E min and E max are the lemma's expectations of the "
        "smaller and the larger.",
        f"B.2's eigenvalues match to about {worst:.0e}. Only sampled values vary with the seed.",
        interval_note(cells),
    ]
    return Table(panels, cells, notes)


def guarantee_table(results: Results) -> Table:
    cells = select(results.summary(), experiment=[experiment for experiment, *_ in _GUARANTEES])
    constant = cells["high"] - cells["low"] < _ROUNDING * cells["mean"].abs()
    shown = _plain(cells, constant)
    panels = {}
    for experiment, title, rows, columns in _GUARANTEES:
        own = shown[shown["experiment"] == experiment]
        if len(own):
            parts = [
                grid(own, "setting", "metric", column_names={key: name}, digits=_DIGITS.get(key, 0))
                for key, name in columns.items()
            ]
            panels[title] = pd.concat(parts, axis=1).map(_with_thousands).rename_axis(rows)
    notes = [interval_note(cells)]
    if constant.any():
        notes.append("A number on its own is the same for every seed.")
    return Table(panels, cells, notes)


def _plain(cells: pd.DataFrame, constant: pd.Series) -> pd.DataFrame:
    """`cells`, with nothing but a mean for those that are `constant`."""
    return cells.assign(low=cells["low"].mask(constant), seed_values=cells["seed_values"].mask(constant))


def _with_thousands(cell: str) -> str:
    return re.sub(r"\d{4,}", lambda number: f"{int(number[0]):,}", cell)
