"""A typed table with its labels, and an account of how it was read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from gmulab.data.splitting import rare_classes, refuse_oversize
from gmulab.data.tabular.cells import Cells
from gmulab.data.tabular.columns import Column, Typist
from gmulab.data.tabular.formats import DAMAGE, read_cells
from gmulab.data.tabular.options import ReadOptions, find_column, fold
from gmulab.data.tabular.screening import reason_to_drop, refuse_continuous
from gmulab.data.tabular.words import as_categories
from gmulab.errors import GmulabError


@dataclass(frozen=True)
class Table:
    """`dropped` maps the names of columns to reasons, and `notes` are sentences on the file and its rows."""

    columns: list[Column]
    target: Column
    dropped: dict[str, str]
    notes: list[str]

    @property
    def widths(self) -> dict[str, int]:
        """The most inputs that each column can need."""
        return {column.name: column.values.nunique() if column.kind == "category" else 1 for column in self.columns}

    def describe(self) -> dict[str, Any]:
        """What was read, as JSON."""
        return {
            "rows": len(self.target.values),
            "target": self.target.name,
            "classes": {name: int(count) for name, count in class_counts(self.target.values).items()},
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
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise GmulabError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None
    except DAMAGE as error:
        raise GmulabError(f"{path} is damaged or cut short ({error}). Save or copy it again.") from None


def read_table(path: Path, options: ReadOptions) -> Table:
    """Read a user's table, in any supported format, leaving out the columns that cannot help."""
    with reading(path):
        return build_table(read_cells(path, options), options)


def build_table(cells: Cells, options: ReadOptions, *, screen: bool = True) -> Table:
    """Type `cells`. Without `screen`, every column is kept, as a benchmark's definition requires."""
    if options.target is None:
        raise GmulabError(f"name the column to predict with --target (the columns are {', '.join(cells.names[:30])}).")
    target_name = find_column(options.target, cells.names, "--target")
    told = {find_column(name, cells.names, "--numeric"): "number" for name in options.numeric}
    told |= {find_column(name, cells.names, "--categorical"): "category" for name in options.categorical}
    dropped = {find_column(name, cells.names, "--drop"): "as asked" for name in options.drop}
    if target_name in dropped:
        raise GmulabError(f'"{target_name}" is the target, so it cannot be given to --drop.')

    typist, notes = Typist(cells, options), list(cells.notes)
    target = _labels(typist, target_name, told.get(target_name), notes)
    rows = target.values.index
    columns = [
        typist.examine(name, cells.column(position).reindex(rows), told.get(name))
        for position, name in enumerate(cells.names)
        if name != target_name and name not in dropped
    ]
    if doubtful := typist.doubtful_gaps(target):
        raise GmulabError(
            f'"{doubtful[0]}" marks gaps among the numbers, and is also a value of the target. Say whether it is a '
            f'gap there with --missing="{doubtful[0]}", or a class with --not-missing="{doubtful[0]}".'
        )
    columns = [typist.settle(column) for column in columns]
    # Arrow keeps the memory in which it parsed the text, and numpy, which encodes the table next, cannot reuse it.
    pa.default_memory_pool().release_unused()
    if screen:
        dropped |= {
            column.name: "; ".join([why, *column.remarks[:1]])
            for column in columns
            if column.name not in told and (why := reason_to_drop(column))
        }
        columns = [column for column in columns if column.name not in dropped]
    if not columns:
        reasons = "".join(f'; "{name}" is dropped ({why})' for name, why in dropped.items())
        raise GmulabError(f"no column is left to learn from{reasons}. Keep one with --numeric or --categorical.")
    _check_size(table := Table(columns, target, dropped, notes), options.max_size)
    return table


def class_counts(labels: pd.Series) -> pd.Series:
    return labels.value_counts(sort=False)


def _labels(typist: Typist, name: str, told: str | None, notes: list[str]) -> Column:
    """The target as categories, on the rows that have a usable label."""
    cells, options = typist.cells, typist.options
    written = cells.column(cells.names.index(name))
    target = typist.examine(name, written, told)
    if target.kind != "category":
        refuse_continuous(target := typist.settle(target))
        target.values, _ = as_categories(target.values if target.kind == "number" else written, typist.missing)
        respelt = written.groupby(target.values, observed=True).unique()
        target.remarks += [" = ".join(f'"{word}"' for word in words[:4]) for words in respelt if len(words) > 1][:3]
    if target.remarks:
        notes.append(f"In the target: {'; '.join(target.remarks)}.")
    if (absent := target.values.isna()).any():
        spellings = sorted({f'"{str(word).strip()}"' for word in written[absent].dropna() if fold(str(word))})
        spelt = f" ({', '.join(spellings)}; --not-missing makes such a word a class)" if spellings else ""
        notes.append(f"Dropped {_rows(absent.sum())} with no label, first at {cells.unit} {absent.idxmax()}{spelt}.")
    labels = target.values.dropna().cat.remove_unused_categories()
    if rare := rare_classes(class_counts(labels), f'the target "{name}"', drop=options.drop_rare_classes):
        notes.append(f"Dropped {_rows(labels.isin(rare).sum())} in classes too small to split: {_some(rare)}.")
    return Column(name, "category", labels.cat.remove_categories(rare).dropna(), declared=target.declared)


def _check_size(table: Table, limit: float) -> None:
    widths = table.widths
    rows, width, widest = len(table.target.values), sum(widths.values()), max(widths, key=widths.__getitem__)
    cause = f"It has {rows:,} rows of {width:,} inputs"
    if widths[widest] > 1:
        cause += f', {widths[widest]:,} of them for the categories of "{widest}"'
    refuse_oversize(rows * width * 4 / 2**20, limit, f"{cause}. Use fewer rows, leave columns out with --drop")


def _summary(column: Column) -> str:
    values = column.values
    if column.kind == "category":
        seen = list(values.cat.remove_unused_categories().cat.categories)
        extent = f"{len(seen):,} values: {_some(seen)}"
    elif column.kind == "date":
        first, last = pd.to_datetime((pd.Series([values.min(), values.max()]) * 86400).round(), unit="s")
        extent = f"{first:%X} to {last:%X}" if 0 <= values.min() <= values.max() < 1 else f"{first:%F} to {last:%F}"
    else:
        extent = f"{values.min():.7g} to {values.max():.7g}"
    gaps = [f"{count:,} missing"] if (count := values.isna().sum()) else []
    return "; ".join([extent, *gaps, *column.remarks])


def _some(words: Sequence[str]) -> str:
    return ", ".join(
        [word if len(word) <= 24 else f"{word[:21]}..." for word in words[:4]] + ["..."] * (len(words) > 4)
    )


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
