"""Excel workbooks. Cells become text, so that they are typed exactly as a CSV export of the sheet would be."""

import itertools
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl

from gmulab.data.tabular.cells import Cells, Row
from gmulab.data.tabular.layout import HEAD, filled, lay_out, names_target
from gmulab.data.tabular.options import ReadOptions, fold
from gmulab.data.tabular.text import open_seekable
from gmulab.errors import GmulabError, did_you_mean


def read_workbook(path: Path, options: ReadOptions) -> Cells:
    with open_seekable(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and charts that it cannot keep.
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        except (KeyError, OSError):
            raise GmulabError("this is a zip archive but not an xlsx workbook. Unpack it, or save as xlsx.") from None
        with closing(book):
            sheet = _sheet({sheet.title: sheet for sheet in book.worksheets}, options)
            cells = lay_out(_rows(sheet, max((len(row) for _, row in _head(sheet)), default=0)), options)
    cells.notes.insert(0, f'Read the sheet "{sheet.title}".')
    return cells


def _sheet(sheets: dict[str, Any], options: ReadOptions) -> Any:
    if options.sheet is not None:
        if named := [title for title in sheets if fold(title) == fold(options.sheet)]:
            return sheets[named[0]]
        raise GmulabError(f'--sheet "{options.sheet}" is not in the workbook{did_you_mean(options.sheet, sheets)}.')
    heads = {title: [row for _, row in _head(sheet) if filled(row) > 1] for title, sheet in sheets.items()}
    used = [title for title, rows in heads.items() if rows]
    holding = [title for title in used if any(names_target(row, options.target) for row in heads[title])]
    if len(candidates := holding or used) > 1:
        cause = "have" if holding else "lack"
        raise GmulabError(f'the sheets {candidates} all {cause} the column "{options.target}". Choose with --sheet.')
    return sheets[(candidates or list(sheets))[0]]


def _head(sheet: Any) -> Iterator[Row]:
    return itertools.islice(_rows(sheet, 0), HEAD)


def _rows(sheet: Any, width: int) -> Iterator[Row]:
    # Some programs record a wrong size, and openpyxl would stop reading there.
    sheet.reset_dimensions()
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        yield line, ["" if value is None else str(value) for value in values] + [""] * (width - len(values))
