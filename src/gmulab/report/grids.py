"""Numbers as the text of table cells."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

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
    """The cells of `summary`, laid out by the values of its columns `rows` and `columns`.

    The names choose and order the values and, if they are a mapping, relabel them. Absent cells say "not run".
    A column "mean" with no "low" and "high" beside it gives plain numbers.
    """
    if summary.duplicated([rows, columns]).any():
        raise ValueError(f"several cells share one {rows} and {columns}: select fewer rows")
    text = {
        (cell[rows], cell[columns]): with_interval(cell["mean"], cell.get("low", math.nan), cell.get("high", 0), digits)
        for cell in summary.to_dict("records")
    }
    down, across = _labels(row_names, summary[rows]), _labels(column_names, summary[columns])
    return pd.DataFrame(
        [[text.get((row, column), NOT_RUN) for column in across] for row in down],
        index=pd.Index(list(down.values()), name=rows.replace("_", " ").capitalize()),
        columns=list(across.values()),
    )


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
    """The sentence that says what the cells of `summary` are."""
    fewest, most = int(summary["n"].min()), int(summary["n"].max())
    if most == 1:
        return "One seed, so there is no interval."
    if fewest == most:
        return f"Means over {most} seeds, with 95% Student intervals."
    caution = "Means over different seeds are not paired, so compare them with care."
    return f"Means over {fewest} to {most} seeds, with 95% Student intervals. {caution}"


def _labels(names: Mapping[Any, str] | Sequence[Any] | None, values: pd.Series) -> Mapping[Any, str]:
    if isinstance(names, Mapping):
        return names
    return {value: str(value) for value in (values if names is None else names)}
