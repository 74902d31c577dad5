"""Read new rows as a training table was read. Nothing is inferred, and no row or column is screened out."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gmulab.data.account import some
from gmulab.data.tables.as_in_training import match_percentages, respelt
from gmulab.data.tables.categories import as_categories
from gmulab.data.tables.cells import GAPS, Cells
from gmulab.data.tables.columns import Column, ColumnParser
from gmulab.data.tables.formats import read_cells
from gmulab.data.tables.numbers import KNOWN_UNIT
from gmulab.data.tables.options import ReadOptions, find_column, fold
from gmulab.data.tables.table import ParsedTable, reading
from gmulab.errors import GmulabError

# Text that could be a unit. It has no digits, except for a power as in "kg/m2".
UNIT_LABEL = re.compile(r"(?![-+]?inf)(\D|(?<=[a-z])[23]\b)+")
# The schema stores these quantiles of each column's non-zero magnitudes, under the key "sizes".
SIZE_QUANTILES = (0.25, 0.5, 0.9)


@dataclass(frozen=True)
class NewRows:
    """New rows, ready to be encoded.

    `columns` are the model's inputs, and `kept` has the columns given to --keep, as they were written. `unit` says
    whether messages refer to a "line" or a "row".
    """

    columns: list[Column]
    kept: pd.DataFrame
    notes: list[str]
    unit: str


def table_schema(table: ParsedTable, options: ReadOptions) -> dict[str, Any]:
    """What `read_new_rows` needs to know of a table that was read with `options`, as JSON."""
    is_unicode = codecs.lookup(table.encoding or "utf-8").name.startswith(("utf", "ascii"))
    return {
        "columns": {column.name: _entry(column) for column in table.columns},
        "missing": list(options.missing),
        "decimal_point": table.decimal_point,
        "headless": options.header_row == 0,
        "code_page": None if is_unicode else table.encoding,
    }


def _entry(column: Column) -> dict[str, Any]:
    entry: dict[str, Any] = {"kind": column.kind, "style": column.style, "unit": column.unit}
    known = column.known
    if column.kind == "category":
        entry["categories"] = column.categories
        entry["spellings"] = column.spellings
    elif len(known):
        entry["range"] = [float(known.min()), float(known.max())]
        if known.any():
            entry["sizes"] = np.quantile(np.abs(known[known != 0]), SIZE_QUANTILES).tolist()
        if column.kind == "date":
            entry["middle_year"] = int(1970 + (known.min() + known.max()) / 2 / 365.2425)
    return entry


def read_new_rows(path: Path, schema: Mapping[str, Any], options: ReadOptions, keep: Sequence[str] = ()) -> NewRows:
    """The schema's columns, in the units and the spellings of training."""
    entries = schema["columns"]
    known = [name for entry in entries.values() for name in entry.get("categories", ())]
    words = {"missing": (*schema["missing"], *options.missing), "not_missing": known, "target": None}
    if schema["headless"] and options.header_row is None:
        options = options.model_copy(update={"header_row": 0})
    with reading(path):
        options = options.model_copy(update=words)
        cells = read_cells(path, options, list(entries), schema.get("code_page"))
        found = {name: find_column(name, cells.columns, "the model's input", cells.encoding) for name in entries}
        if len(set(found.values())) < len(found):
            absent = [name for name in found if found[name] != name]
            raise GmulabError(f"the model has inputs that differ only by case. Spell {some(absent)} exactly so.")
        if _starts_with_units(cells, {found[name]: entry for name, entry in entries.items()}, options):
            cells.notes.append(f"Skipped {cells.unit} {cells.lines[0]}: the columns' units.")
            cells.columns = {name: each[1:] for name, each in cells.columns.items()}
            cells.lines = cells.lines[1:]
        names = [find_column(name, cells.columns, "--keep", cells.encoding) for name in keep]
        kept = pd.DataFrame({name: pd.arrays.ArrowExtensionArray(cells.columns[name]) for name in names})
        parser = ColumnParser(cells, options)
        kinds, years = ({found[name]: entries[name].get(key) for name in entries} for key in ("kind", "middle_year"))
        columns = parser.parse_all(kinds, years)
        for column, (name, entry) in zip(columns, entries.items(), strict=True):
            # A column that had no unit in training may now have a known one, such as "$" or "kg". Any other suffix is
            # refused, because it may change the size of the number, as the "k" of "2.5k" does.
            usual = column.unit in ("", entry["unit"]) or (not entry["unit"] and KNOWN_UNIT.fullmatch(column.unit))
            if column.kind != entry["kind"] or not usual:
                now = f'"{column.unit}" beside its numbers' if column.unit else f"{column.kind}s"
                then = entry["unit"] or f"plain {entry['kind']}s"
                raise GmulabError(f'the column "{name}" has {now}, but it had {then} in training. Convert it.')
            # A file with another kind of separator may well have another decimal mark.
            alike = column.kind == "date" or cells.decimal_point == schema["decimal_point"]
            parser.resolve(column, (alike and entry["style"]) or "")
            if column.kind == "category":
                names = respelt(column, entry["categories"])
                column.data, column.categories, _ = as_categories(column.data, names, set(), merge=False)
            else:
                note = match_percentages(column, entry)
                if note:
                    cells.notes.append(note)
            column.name = name
    blank = np.all([column.values.isna() for column in columns], axis=0)
    if blank.any():
        cells.notes.append(f"Only gaps in {cells.unit} {some(list(cells.lines[blank]))}: each still gets a prediction.")
    return NewRows(columns, kept, cells.notes, cells.unit)


def _starts_with_units(cells: Cells, entries: Mapping[str, Any], options: ReadOptions) -> bool:
    """Whether the first of several rows has a unit such as "kg" in place of a number, and nothing like data."""
    if cells.unit != "line" or len(cells.lines) < 2:
        return False
    gaps = GAPS | set(map(fold, options.missing))
    units = False
    for name, entry in entries.items():
        word = fold(str(cells.columns[name][0]))
        if word in gaps or not cells.columns[name][0].is_valid:
            continue
        if word in map(fold, entry.get("categories", ())) or not UNIT_LABEL.fullmatch(word):
            return False
        known = word.strip("()[]") == entry["unit"] or KNOWN_UNIT.fullmatch(word.strip("()[]"))
        units |= entry["kind"] != "category" and bool(known)
    return units
