"""A table before typing. Columns are fetched one at a time, so a large file is never in memory as text."""

import itertools
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gmulab.errors import GmulabError

CELLS_PER_BATCH = 500_000

# A line number, counted from 1, and the cells on that line.
Row = tuple[int, list[Any]]


@dataclass
class Cells:
    """`column(i)` is text, numbers, timestamps or declared categories, indexed by line (or row) number.

    `decimal_point` says that the format itself writes fractions with a point, and `unit` names what the index counts.
    """

    names: list[str]
    column: Callable[[int], pd.Series]
    notes: list[str] = field(default_factory=list)
    decimal_point: bool = True
    unit: str = "row"


def distinct_names(header: Sequence[str]) -> list[str]:
    """Tidy column names. A nameless column is named by its position, and a repeated name is numbered."""
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(header, 1):
        name = " ".join(unicodedata.normalize("NFC", cell).replace("\ufeff", "").split()) or f"column {position}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def spool(rows: Iterable[Row], types: Sequence[pa.DataType]) -> Callable[[int], pd.Series]:
    """Write `rows` to a temporary Parquet file, and return a function that reads one column back."""
    schema = pa.schema([(str(position), kind) for position, kind in enumerate(types)])
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the returned function owns it)
    remaining, lines = iter(rows), []
    with pq.ParquetWriter(file, schema, use_dictionary=False, write_statistics=False) as writer:
        while batch := list(itertools.islice(remaining, max(1000, CELLS_PER_BATCH // len(types)))):
            numbers, cells = zip(*batch, strict=True)
            lines.append(np.array(numbers))
            writer.write_batch(pa.record_batch(list(zip(*cells, strict=True)), schema=schema))
    if not lines:
        raise GmulabError("there are column names but no rows of data. Export the table again.")
    stored, index = pq.ParquetFile(file), pd.Index(np.concatenate(lines))
    return lambda position: stored.read([str(position)], use_threads=False).column(0).to_pandas().set_axis(index)
