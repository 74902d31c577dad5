"""Plain TSV, into which every text format and workbook is turned: tabs between cells, and no quoting."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gmulab.data.tables.cells import LIMITS, LINE

BLOCK = 8 * LIMITS[LINE]
# A line's number, counted from 1, and its cells with tabs between them.
Row = tuple[int, str]


def to_tsv(cells: Iterable[str]) -> str:
    return "\x1f".join(cells).replace("\t", " ").replace("\n", " ").replace("\r", " ").replace("\x1f", "\t")


def filled(text: str) -> int:
    return len([*filter(str.strip, text.split("\t"))])


def split_columns(rows: list[str], width: int) -> list[list[pa.Array]]:
    """Each column's chunks, with nulls for empty cells. Raises ArrowInvalid unless every row has `width` cells."""
    # Arrow's parser has a fixed cost for each column, so wide rows are split at once, and then transposed.
    if width > len(rows) and sum(map(len, rows)) < BLOCK and all(row.count("\t") == width - 1 for row in rows):
        cells = pc.split_pattern(pa.array(rows, pa.string()), "\t").values
        order = np.arange(len(cells)).reshape(-1, width).T.ravel()
        cells = cells.take(pa.array(order, mask=pc.binary_length(cells).to_numpy()[order] == 0))
        return [[cells.slice(start, len(rows))] for start in range(0, len(cells), len(rows))]
    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.py_buffer("\n".join([*rows, ""]).encode()),
        csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK),
        csv.ParseOptions(delimiter="\t", quote_char=False, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True, check_utf8=False
        ),
    )
    return [column.chunks for column in table.columns]
