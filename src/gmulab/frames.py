"""CSV files in which text stays text, for pandas and for spreadsheets."""

import re
from pathlib import Path

import pandas as pd

from gmulab.storage import atomic

# A spreadsheet treats a cell that starts with one of these characters as a formula. We prevent that with a leading
# apostrophe, which `read_csv` removes again.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
# A spreadsheet reads a signed number as a plain number, so it needs no apostrophe.
_NUMBER = re.compile(r"[-+]\d*\.?\d+")
_TEXT_COLUMNS = ("table", "study", "dataset", "setting", "model", "metric", "column")


def guarded(cell: object) -> object:
    """`cell`, with an apostrophe in front if a spreadsheet would otherwise treat it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _unguard(cell: object) -> object:
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell) else cell


def _text_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame.columns if not pd.api.types.is_numeric_dtype(frame[name])]


def guarded_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy of `frame` in which `guarded` has been applied to the header and to every cell of text."""
    safe = frame.copy(deep=False)
    for name in _text_columns(frame):
        safe[name] = frame[name].map(guarded)
    return safe.rename(columns=guarded)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with atomic(path) as partial:
        guarded_frame(frame).to_csv(partial, index=False, lineterminator="\n")


def read_csv(path: Path) -> pd.DataFrame:
    """Read what `write_csv` wrote. Only an empty cell is missing, and in a column of text it reads as ""."""
    frame = pd.read_csv(
        path,
        dtype=dict.fromkeys(_TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    for name in _text_columns(frame):
        frame[name] = frame[name].fillna("").map(_unguard)
    return frame.rename(columns=_unguard)
