"""A table before its columns are typed, and the limits on its size."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from gmulab.errors import GmulabError

BYTES = "bytes after decompression"
LINE = "bytes in one line"
LIMITS = {BYTES: 4_000_000_000, LINE: 16_000_000, "rows": 20_000_000, "columns": 100_000, "cells": 500_000_000}
MISSING = {"", "?", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", r"\n"}
MISSING |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv", "(blank)"}
# In a column of numbers, these can only mark a gap (a missing value). In a column of words, they may be real answers.
MAYBE_MISSING = {"-", "--", "---", "–", "—", ".", "..", "none", "nil", "missing", "unknown", "undefined", "n.d."}
GAPS = MISSING | MAYBE_MISSING


@dataclass
class Cells:
    """A table's columns as they were read, before their types are decided.

    `lines` has the number by which messages refer to each row, and `unit` says whether that is a "line" or a "row".
    `row_names` are the columns in which pandas or R saved an index.
    """

    columns: dict[str, pa.ChunkedArray]
    lines: pd.Index
    notes: list[str]
    row_names: Sequence[str] = ()
    unit: str = "row"
    decimal_point: bool = True  # Whether the format itself writes fractions with a point.
    encoding: str | None = None


def check_limit(what: str, amount: int) -> None:
    if amount > LIMITS[what]:
        raise GmulabError(f"the table is past the limit of {LIMITS[what]:,} {what}. Save a smaller part of it.")


def check_shape(rows: int, columns: int) -> None:
    for what, amount in (("rows", rows), ("columns", columns), ("cells", rows * columns)):
        check_limit(what, amount)


def distinct_names(header: Iterable[str]) -> list[str]:
    """Tidy column names. A nameless column is named by its position, and a repeated name gets an unused number."""
    tidy = (" ".join(unicodedata.normalize("NFC", cell).split()) for cell in header)
    names = [name or f"column {position}" for position, name in enumerate(tidy, 1)]
    taken = set(names)
    seen: Counter[str] = Counter()
    for position, name in enumerate(names):
        seen[name] += 1
        while seen[name] > 1 and names[position] in taken:
            names[position] = f"{name} ({seen[name]})"
            seen[name] += names[position] in taken
    return names
