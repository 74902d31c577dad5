"""A typed table with its labels, and an account of how it was read."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa

from gmulab.data.account import some
from gmulab.data.splitting import rare_classes, refuse_oversize
from gmulab.data.tabular.categories import as_categories, factorize
from gmulab.data.tabular.cells import Cells
from gmulab.data.tabular.columns import Column, ColumnParser
from gmulab.data.tabular.dates import NO_YEAR
from gmulab.data.tabular.formats import read_cells
from gmulab.data.tabular.options import ReadOptions, find_column, fold
from gmulab.data.tabular.screening import reason_to_drop, refuse_continuous
from gmulab.errors import GmulabError


@dataclass(frozen=True)
class Table:
    """`dropped` maps the names of columns to reasons, and `notes` are sentences on the file and its rows.

    `unused` are the columns that were read but dropped. Every column has the target's rows.
    """

    columns: list[Column]
    target: Column
    dropped: dict[str, str]
    notes: list[str]
    unused: list[Column] = field(default_factory=list)
    decimal_point: bool = True

    @property
    def widths(self) -> dict[str, int]:
        """The most inputs that each column can need."""
        return {column.name: len(column.seen) if column.kind == "category" else 1 for column in self.columns}

    def column(self, name: str, option: str) -> Column:
        """The column that a user gave to `option`, even if it is of no use to a model."""
        columns = {column.name: column for column in [*self.columns, *self.unused, self.target]}
        return columns[find_column(name, columns, option)]

    def describe(self) -> dict[str, Any]:
        """What was read, as JSON."""
        return {
            "rows": len(self.target.data),
            "target": self.target.name,
            "classes": {name: int(count) for name, count in self.target.values.value_counts(sort=False).items()},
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


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read a user's table, in any supported format, leaving out the columns that cannot help."""
    with reading(path):
        return build_table(read_cells(path, options), options)


def build_table(cells: Cells, options: ReadOptions, *, screen: bool = True) -> Table:
    """Type `cells`. Without `screen`, every column and declared category is kept, as a benchmark requires."""
    names = list(cells.columns)
    if options.target is None:
        raise GmulabError(f"name the column to predict with --target (the columns are {', '.join(names[:30])}).")
    target_name = find_column(options.target, names, "--target", cells.encoding)
    told = {find_column(name, names, "--numeric", cells.encoding): "number" for name in options.numeric}
    told |= {find_column(name, names, "--categorical", cells.encoding): "category" for name in options.categorical}
    dropped = {find_column(name, names, "--drop", cells.encoding): "as asked" for name in options.drop}
    if target_name in dropped:
        raise GmulabError(f'"{target_name}" is the target, so it cannot be given to --drop.')

    parser = ColumnParser(cells, options, merge=screen)
    target = _labels(parser, target_name, told.get(target_name))
    if len(target.lines) < len(cells.lines):
        kept, cells.lines = pa.array(cells.lines.isin(target.lines)), target.lines
        for name in cells.columns:
            cells.columns[name] = cells.columns[name].filter(kept)
    columns = [parser.parse(name, told.get(name)) for name in names if name != target_name and name not in dropped]
    if doubtful := parser.doubtful_gaps(target):
        raise GmulabError(
            f'"{doubtful[0]}" marks gaps among the numbers, and is also a value of the target. Say whether it is a '
            f'gap there with --missing="{doubtful[0]}", or a class with --not-missing="{doubtful[0]}".'
        )
    for column in map(parser.resolve, columns):
        place = {"first": column.name == names[0], "row_names": column.name in cells.row_names}
        if screen and column.name not in told and (why := reason_to_drop(column, **place)):
            dropped[column.name] = "; ".join([why, *column.remarks[:1]])
    # Arrow keeps the memory in which it parsed the text, and numpy, which encodes the table next, cannot reuse it.
    pa.default_memory_pool().release_unused()
    if not (used := [column for column in columns if column.name not in dropped]):
        reasons = "".join(f'; "{name}" is dropped ({why})' for name, why in dropped.items())
        raise GmulabError(f"no column is left to learn from{reasons}. Keep one with --numeric or --categorical.")
    unused = [column for column in columns if column.name in dropped]
    _check_size(table := Table(used, target, dropped, cells.notes, unused, cells.decimal_point), options.max_size)
    return table


def _labels(parser: ColumnParser, name: str, told: str | None) -> Column:
    """The target as categories, on the rows that have a usable label."""
    cells, notes, as_written = parser.cells, parser.cells.notes, parser.cells.columns[name]
    target, written = parser.parse(name, told), as_written.to_pandas().set_axis(cells.lines)
    if target.kind != "category":
        refuse_continuous(target := parser.resolve(target))
        source = pa.chunked_array([target.data]) if target.kind == "number" else as_written
        codes, classes, _ = as_categories(*factorize(source), parser.missing)
        target = Column(name, "category", cells.lines, codes, classes, target.remarks)
        respelt = written.groupby(target.values, observed=True).unique()
        target.remarks += [" = ".join(f'"{word}"' for word in words[:4]) for words in respelt if len(words) > 1][:3]
    if target.remarks:
        notes.append(f"In the target: {'; '.join(target.remarks)}.")
    if (absent := target.values.isna()).any():
        spellings = sorted({f'"{str(word).strip()}"' for word in written[absent].dropna() if fold(str(word))})
        spelt = f" ({', '.join(spellings)}; --not-missing makes such a word a class)" if spellings else ""
        notes.append(f"Dropped {_rows(absent.sum())} with no label, first at {cells.unit} {absent.idxmax()}{spelt}.")
    labels, drop = target.values.dropna().cat.remove_unused_categories(), parser.options.drop_rare_classes
    if rare := rare_classes(labels.value_counts(sort=False), f'the target "{name}"', drop=drop):
        notes.append(f"Dropped {_rows(labels.isin(rare).sum())} in classes too small to split: {some(rare)}.")
    labels = labels.cat.remove_categories(rare).dropna()
    codes, classes = labels.cat.codes.to_numpy(np.int32), list(labels.cat.categories)
    return Column(name, "category", labels.index, codes, classes, declared=target.declared)


def _check_size(table: Table, limit: float) -> None:
    widths = table.widths
    rows, width, widest = len(table.target.data), sum(widths.values()), max(widths, key=widths.__getitem__)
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
    gaps = [f"{count:,} missing"] if (count := len(column.data) - len(known)) else []
    return "; ".join([extent, *gaps, *column.remarks])


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
