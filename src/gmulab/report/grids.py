"""Numbers as the text of table cells."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL

NOT_RUN = "not run"


def with_interval(mean: float, low: float, high: float, digits: int = 3) -> str:
    """Such as "0.970 ± 0.012", or the mean alone where there is no interval."""
    return f"{mean:z.{digits}f}" if math.isnan(low) else f"{mean:z.{digits}f} ± {(high - low) / 2:.{digits}f}"


def pvalue(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else f"{value:.1e}"


def grid(
    summary: pd.DataFrame,
    rows: str,
    columns: str,
    *,
    row_names: Mapping[Any, str] | Sequence[Any] | None = None,
    column_names: Mapping[Any, str] | Sequence[Any] | None = None,
    digits: int = 3,
) -> pd.DataFrame:
    """The cells of `summary` as a grid of text. `rows` and `columns` name the columns of `summary` to lay it out by.

    `row_names` and `column_names` choose the values to show and their order. If they are mappings, they also give the
    labels. A missing cell says "not run", and a cell with two seeds shows both values. If `summary` has no column
    "low", each cell shows only its mean.
    """
    if summary.duplicated([rows, columns]).any():
        raise ValueError(f"several cells share one {rows} and {columns}: select fewer rows")
    text = {(cell[rows], cell[columns]): _text(cell, digits) for cell in summary.to_dict("records")}
    down = _labels(row_names, summary[rows])
    across = _labels(column_names, summary[columns])
    return pd.DataFrame(
        [[text.get((row, column), NOT_RUN) for column in across] for row in down],
        index=pd.Index(list(down.values()), name=rows.replace("_", " ").capitalize()),
        columns=list(across.values()),
    )


def what_was_run(panel: pd.DataFrame) -> pd.DataFrame:
    """`panel` without the rows and the columns in which every cell says "not run"."""
    ran = panel != NOT_RUN
    return panel.loc[ran.any(axis="columns"), ran.any(axis="index")]


def not_run_notes(names: Sequence[str]) -> list[str]:
    """A note that lists the rows, columns or panels `names` as not run. There is no note if `names` is empty."""
    return [f"Not run: {'; '.join(names)}."] if names else []


def wilcoxon_note(pair: str) -> str:
    """The note for a `comparison_grid` of two-sided tests. `pair` says what they pair by, such as "dataset"."""
    return f"Wilcoxon's tests are two-sided, with one pair of means over seeds for each {pair}. Only equal means tie."


def comparison_grid(comparisons: pd.DataFrame) -> pd.DataFrame:
    """Rows of comparisons.csv as a panel."""
    cells = [
        [
            f"{test.wins}/{test.losses}/{test.ties}",
            f"{test.difference:+.3f}" + ("" if math.isnan(test.low) else f" [{test.low:+.3f}, {test.high:+.3f}]"),
            pvalue(test.pvalue),
            pvalue(test.holm_pvalue),
        ]
        for test in comparisons.itertuples()
    ]
    columns = ["Wins/losses/ties", "Mean difference [95%]", "Wilcoxon p", "Holm p"]
    return pd.DataFrame(cells, index=pd.Index(comparisons["name"], name="Comparison"), columns=columns)


def interval_note(summary: pd.DataFrame) -> str:
    """The note that says how many seeds the cells of `summary` have, and whether they have intervals."""
    counts = summary["n"]
    if counts.max() == 1:
        return "One seed, so there is no interval."
    with_intervals = counts[summary["low"].notna()] if "low" in summary else counts
    if with_intervals.empty and counts.max() < FEWEST_FOR_AN_INTERVAL:
        note = f"There are {count_range(counts)} seeds, which are too few for an interval."
    elif with_intervals.min() > counts.min():
        note = f"Means over {count_range(counts)} seeds, with 95% Student intervals where there are enough."
    else:
        note = f"Means over {count_range(counts)} seeds, with 95% Student intervals."
    if counts.min() == counts.max():
        return note
    return f"{note} Means over different seeds are not paired, so compare them with care."


def count_range(counts: pd.Series) -> str:
    """Such as "5", or "3 to 5"."""
    return " to ".join(f"{count:.0f}" for count in sorted({counts.min(), counts.max()}))


def _text(cell: Mapping[Any, Any], digits: int) -> str:
    if "low" not in cell:
        return f"{cell['mean']:z.{digits}f}"
    # If no cell has seed values, pandas reads the empty column as NaN instead of as strings.
    values = cell.get("seed_values")
    if isinstance(values, str) and values:
        return ", ".join(f"{float(value):z.{digits}f}" for value in values.split())
    return with_interval(cell["mean"], cell["low"], cell["high"], digits)


def _labels(names: Mapping[Any, str] | Sequence[Any] | None, values: pd.Series) -> Mapping[Any, str]:
    if isinstance(names, Mapping):
        return names
    return {value: str(value) for value in (values if names is None else names)}
