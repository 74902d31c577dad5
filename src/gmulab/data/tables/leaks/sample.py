"""The part of a table in which leaks are looked for."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.stats import rankdata

from gmulab.data.tables.columns import Column
from gmulab.data.tables.table import ParsedTable

MOST_ROWS = 100_000
MOST_INPUTS = 50
RUNS = 20


@dataclass(frozen=True)
class Sample:
    """Up to MOST_ROWS rows of a table, with only one of each set of copies.

    `inputs` are up to MOST_INPUTS of the columns that models see. `keys` are the columns that the table might be split
    by, including dropped ones. `rows` are the positions of the sampled rows in the table.
    """

    inputs: list[Column]
    keys: list[Column]
    target: Column
    rows: np.ndarray

    @classmethod
    def of(cls, table: ParsedTable) -> Self:
        # Copies stay together in any split. Left in, they would make every column look like an identifier.
        rows = in_runs(np.sort(np.unique(table.copies, return_index=True)[1]), MOST_ROWS)

        def part(column: Column) -> Column:
            return replace(column, lines=column.lines[rows], data=column.data[rows])

        used = list(map(part, table.columns))
        keys = [column for column in (*used, *map(part, table.unused)) if len(column.known) > len(rows) / 4]
        return cls(used[:: 1 + (len(used) - 1) // MOST_INPUTS], keys, part(table.target), rows)

    def __len__(self) -> int:
        return len(self.target.data)

    @cached_property
    def ranks(self) -> np.ndarray:
        """The inputs (n, columns), on one scale."""
        return np.column_stack([as_ranks(column) for column in self.inputs])


def as_ranks(column: Column) -> np.ndarray:
    """A category's codes, or else ranks from 0 to 1, which are robust to outliers. A gap gets the rank 0.5."""
    if column.kind == "category":
        return column.data.astype(float)
    return np.nan_to_num(rankdata(column.data, nan_policy="omit") / max(1, len(column.known)), nan=0.5)


def in_runs(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, in unbroken runs from start to end, so that neighbours stay neighbours."""
    if len(rows) <= most:
        return rows
    return np.concatenate([run[: most // RUNS] for run in np.array_split(rows, RUNS)])


def words_of(column: Column) -> str:
    """The column's name in lower case, with its words apart: "patient id" for PatientID."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name))).lower()


def is_sorted(values: np.ndarray) -> bool:
    """Whether `values` rise, or fall, at nearly every step that changes them."""
    steps = np.diff(values)
    return bool(min(np.mean(steps < 0), np.mean(steps > 0)) <= 0.01 * np.mean(steps != 0))
