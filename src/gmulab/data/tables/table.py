"""A typed table with its labels, and an account of how it was read."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa

from gmulab.data.account import some
from gmulab.data.copies import copies_of_rows
from gmulab.data.splitting import refuse_oversize
from gmulab.data.tables.categories import as_categories, factorize
from gmulab.data.tables.cells import Cells
from gmulab.data.tables.columns import Column, ColumnParser
from gmulab.data.tables.dates import NO_YEAR
from gmulab.data.tables.formats import read_cells
from gmulab.data.tables.numbered_dates import in_time_order
from gmulab.data.tables.options import ROW_ORDER, ReadOptions, find_column
from gmulab.data.tables.screening import reason_to_drop
from gmulab.data.tables.target import read_target
from gmulab.errors import GmulabError

# The serial numbers that spreadsheets store for dates from 1990 to 2039. Such a column is only pointed out, not
# converted, because it gives the same inputs after scaling either way.
SERIALS = (32_874, 51_135)
# Values of `most_by_chance` for `copies_of_rows`. Equal rows are a coincidence, and not copies, if chance alone would
# give at least this many rows with their values. RARE_CASE applies to a split by group or time.
COMMON_CASE = 5
RARE_CASE = 0.01


@dataclass(frozen=True)
class ParsedTable:
    """A table whose columns are typed. Every column has the same rows as the target.

    `dropped` maps the name of each dropped column to the reason, and `unused` has those of them that were parsed.
    `notes` are sentences on the file and its rows. `split_by` is the column of groups or of times. `labels` are the
    classes as the file spells them, and `encoding` is that of a text file. `screened` is false for a benchmark, which
    keeps its useless columns and is not searched for copies.
    """

    columns: list[Column]
    target: Column
    dropped: dict[str, str]
    notes: list[str]
    unused: list[Column] = field(default_factory=list)
    split_by: Column | None = None
    labels: list[str] = field(default_factory=list)
    decimal_point: bool = True
    encoding: str | None = None
    screened: bool = False
    near_copies: np.ndarray | None = None

    @cached_property
    def copies(self) -> np.ndarray:
        """A number (n,) for each row, which its copies share. `near_copies`, if given, take its place."""
        if self.near_copies is not None:
            return self.near_copies
        if not self.screened:
            return np.arange(len(self.target.data))
        inputs = [column.data for column in self.columns]
        if self.split_by is None:
            return copies_of_rows(inputs, self.target.data, COMMON_CASE)
        # Rows of other groups or times are other events, unless they are equal far beyond chance.
        return copies_of_rows([*inputs, self.target.data], self.target.data, RARE_CASE)

    @property
    def widths(self) -> dict[str, int]:
        """The most inputs that each column can need."""
        return {column.name: len(column.seen) if column.kind == "category" else 1 for column in self.columns}

    def describe(self) -> dict[str, Any]:
        """What was read, as JSON. A regression has no classes."""
        counts = self.target.values.value_counts(sort=False) if self.target.categories else {}
        return {
            "rows": len(self.target.data),
            "target": self.target.name,
            "classes": {name: int(count) for name, count in counts.items()},
            "range": "" if self.target.categories else _summary(self.target),
            "columns": [[column.name, column.kind, _summary(column)] for column in self.columns],
            "dropped": self.dropped,
            "notes": self.notes,
        }


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    try:
        yield
    except GmulabError as error:
        raise GmulabError(f"{path}: {error}") from None
    except MemoryError:
        raise GmulabError(f"{path} does not fit in memory. Save a smaller part of it, or allow more.") from None
    except (EOFError, OSError, ParseError, zipfile.BadZipFile, zlib.error, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:  # The system's complaint, not a parser's.
            raise GmulabError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
        raise GmulabError(f"{path} is damaged or cut short ({error}). Save or copy it again.") from None


def read_table(path: Path, options: ReadOptions) -> ParsedTable:
    """Read a user's table, in any supported format, leaving out the columns that cannot help."""
    with reading(path):
        return build_table(read_cells(path, options), options)


def build_table(cells: Cells, options: ReadOptions, *, screen: bool = True) -> ParsedTable:
    """Decide the types of `cells`. Without `screen`, every column and declared category is kept, for a benchmark."""
    names = list(cells.columns)
    if options.target is None:
        raise GmulabError(f"name the column to predict with --target (the columns are {', '.join(names[:30])}).")
    target_name = find_column(options.target, names, "--target", cells.encoding)
    told = {find_column(name, names, "--numeric", cells.encoding): "number" for name in options.numeric}
    told |= {find_column(name, names, "--categorical", cells.encoding): "category" for name in options.categorical}
    dropped = {find_column(name, names, "--drop", cells.encoding): "as asked" for name in options.drop}
    if target_name in dropped:
        raise GmulabError(f'"{target_name}" is the target, so it cannot be given to --drop.')

    if options.group and options.time:
        raise GmulabError("the rows can be split by --group or by --time, but not by both. Choose one.")
    if options.split != "auto" and (options.group or options.time):
        raise GmulabError(f"--split {options.split} cannot be combined with --group or --time. Choose one.")
    key = options.group or options.time
    option = "--group" if options.group else "--time"
    key_name = None if not key or options.time == ROW_ORDER else find_column(key, names, option, cells.encoding)
    if key_name == target_name:
        raise GmulabError(f'"{target_name}" is the target, so it cannot be given to {option}.')
    dropped |= {key_name: f"given to {option}, so it only splits the rows"} if key_name else {}

    parser = ColumnParser(cells, options, merge=screen)
    written = cells.columns[target_name]
    target, labels = read_target(parser, target_name, told.get(target_name))
    cells.columns[target_name] = written
    if len(target.lines) < len(cells.lines):
        kept = pa.array(cells.lines.isin(target.lines))
        cells.lines = target.lines
        for name in cells.columns:
            cells.columns[name] = cells.columns[name].filter(kept)
    columns = parser.parse_all({name: told.get(name) for name in names if name != target_name and name not in dropped})
    split_by = _splitting_column(parser, key_name, told.get(key_name or "")) if key else None
    if not labels:
        # Predictions are in the target's own units, so its decimal mark must be settled by the whole file.
        target = parser.resolve(parser.parse(target_name, target.kind), "")
    doubtful = parser.doubtful_gaps(target)
    if doubtful:
        raise GmulabError(
            f'"{doubtful[0]}" marks gaps among the numbers, and is also a value of the target. Say whether it is a '
            f'gap there with --missing="{doubtful[0]}", or a class with --not-missing="{doubtful[0]}".'
        )
    for column in map(parser.resolve, columns):
        place = {"first": column.name == names[0], "row_names": column.name in cells.row_names}
        why = reason_to_drop(column, **place) if screen and column.name not in told else None
        if why:
            dropped[column.name] = "; ".join([why, *column.remarks[:1]])
    asked = _dropped_keys(parser, [name for name in dropped if name in cells.columns]) if screen and not key else []
    # Arrow keeps the memory in which it parsed the text, and numpy, which encodes the table next, cannot reuse it.
    pa.default_memory_pool().release_unused()
    used = [column for column in columns if column.name not in dropped]
    if not used:
        reasons = "".join(f'; "{name}" is dropped ({why})' for name, why in dropped.items())
        raise GmulabError(f"no column is left to learn from{reasons}. Keep one with --numeric or --categorical.")
    unused = [column for column in columns if column.name in dropped]
    habits: dict[str, Any] = {"decimal_point": cells.decimal_point, "encoding": cells.encoding}
    table = ParsedTable(
        used, target, dropped, cells.notes, [*unused, *asked], split_by, labels, **habits, screened=screen
    )
    _check_size(table, options.max_size)
    return table


def _splitting_column(parser: ColumnParser, name: str | None, told: str | None) -> Column:
    """The column `name` of --group or --time. With no name, the rows' own order."""
    if name is None:
        return Column(ROW_ORDER, "number", parser.cells.lines, np.arange(len(parser.cells.lines), dtype=float))
    if parser.options.group:
        # Identifiers that differ only by case are different.
        codes, groups, _ = as_categories(*factorize(parser.take(name)), parser.missing, merge=False)
        return Column(name, "category", parser.cells.lines, codes, groups)
    column = parser.parse(name, told)
    if column.kind == "category":
        raise GmulabError(f'--time "{name}" must hold dates or numbers, but has {some(column.seen)}. Convert it.')
    parser.resolve(column)
    if column.kind == "number" and told != "number":
        column.data = in_time_order(column.data, name, parser.options.date_order)
    return column


def _dropped_keys(parser: ColumnParser, names: list[str]) -> list[Column]:
    """Parse those of the columns given to --drop that can be read.

    The leak checks still need them, because dropping an identifier does not make the rows independent.
    """
    columns = []
    for name in names:
        with suppress(GmulabError):
            columns.append(parser.resolve(parser.parse(name)))
    return columns


def _check_size(table: ParsedTable, limit: float) -> None:
    widths = table.widths
    rows = len(table.target.data)
    width = sum(widths.values())
    widest = max(widths, key=widths.__getitem__)
    cause = f"It has {rows:,} rows of {width:,} inputs"
    if widths[widest] > 1:
        cause += f', {widths[widest]:,} of them for the categories of "{widest}"'
    refuse_oversize(rows * width * 4 / 2**20, limit, f"{cause}. Use fewer rows, leave columns out with --drop")


def _summary(column: Column) -> str:
    known = column.known
    low, high = (known.min(), known.max()) if len(known) else (np.nan, np.nan)
    if column.kind == "category":
        extent = f"{len(column.seen):,} values: {some(column.seen)}"
    elif column.kind == "date" and len(known):
        first, last = (pd.Timestamp(round(day * 86400), unit="s") for day in (low, high))
        form = "%X" if 0 <= low <= high < 1 else "%d %b" if first.year == NO_YEAR else "%F"
        extent = f"{first:{form}} to {last:{form}}"
    else:
        extent = f"{low:.7g} to {high:.7g}{' days' if column.kind == 'duration' else ''}"
        if column.kind == "number" and SERIALS[0] <= low < high <= SERIALS[1] and (known % 1 == 0).all():
            extent += f", perhaps a spreadsheet's dates from {np.datetime64('1899-12-30') + int(low)}"
    missing = len(column.data) - len(known)
    gaps = [f"{missing:,} missing"] if missing else []
    return "; ".join([extent, *gaps, *column.remarks])
