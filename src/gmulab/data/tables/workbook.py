"""Excel workbooks. Cells become text, so that they are typed exactly as a CSV export of the sheet would be."""

import re
import warnings
from collections.abc import Iterator, Sequence
from typing import IO, Any
from zipfile import ZipFile

import openpyxl
from openpyxl.utils import range_boundaries

from gmulab.data.tables.cells import BYTES, Cells, check_limit, check_shape
from gmulab.data.tables.layout import cells_from_rows, count_named, take_head
from gmulab.data.tables.options import ReadOptions, fold
from gmulab.data.tables.tsv import Row, filled, to_tsv
from gmulab.errors import GmulabError, did_you_mean


def read_workbook(file: IO[bytes], options: ReadOptions, features: Sequence[str]) -> Cells:
    check_limit(BYTES, sum(member.file_size for member in ZipFile(file).infolist()))
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and charts that it cannot keep.
        try:
            sheets = {sheet.title: sheet for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True)}
        except (KeyError, OSError):
            raise GmulabError("this is a zip archive but not an xlsx workbook. Unpack it, or save as xlsx.") from None
        sheet = sheets[_choose_sheet(sheets, options, features)]
        rows = dict(_rows(sheet))
    tabs = max((text.count("\t") for text in rows.values()), default=0)
    rows = {line: text + "\t" * (tabs - text.count("\t")) for line, text in rows.items()}
    # In read-only mode openpyxl ignores merged ranges, so they are found in the sheet's XML.
    for reference in re.findall(rb"""mergeCell\s+ref=["'](\w+:\w+)""", sheet._get_source().read()):
        left, top, right, bottom = range_boundaries(reference.decode())
        # A range that is alone on its row is a title or a note, not a value of each column under it.
        if filled(rows.get(top, "")) <= 1:
            continue
        value = rows[top].split("\t")[left - 1 : left]
        if value:
            for line in filter(rows.__contains__, range(top, bottom + 1)):
                row = rows[line].split("\t")
                rows[line] = "\t".join(row[: left - 1] + value * len(row[left - 1 : right]) + row[right:])
    cells = cells_from_rows(iter(rows.items()), options, features)
    cells.notes.insert(0, f'Read the sheet "{sheet.title}".')
    return cells


def _choose_sheet(sheets: dict[str, Any], options: ReadOptions, features: Sequence[str]) -> str:
    if options.sheet is not None:
        named = [title for title in sheets if fold(title) == fold(options.sheet)]
        if named:
            return named[0]
        raise GmulabError(f'--sheet "{options.sheet}" is not in the workbook{did_you_mean(options.sheet, sheets)}.')
    scores = {}
    for title, sheet in sheets.items():
        head = [text for _, text in take_head(_rows(sheet), options) if filled(text) > 1 or len(features) == 1]
        scores[title] = max((count_named(text, options, features) for text in head), default=-1)
    most = max(scores.values())
    best = [title for title in sheets if scores[title] == most]
    if len(best) > 1 and most >= 0:
        cause = f'{"have" if most else "lack"} the column "{features[0] if features else options.target}"'
        raise GmulabError(f"the sheets {best} all {cause}. Choose with --sheet.")
    return best[0]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs record a wrong size, and openpyxl would stop reading there.
    rows = width = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_limit("rows", line)
        if not values:
            continue
        text = to_tsv(["" if value is None else str(value) for value in values]).rstrip("\t")
        if text:
            rows += 1
            width = max(width, text.count("\t") + 1)
            check_shape(rows, width)
            yield line, text
