"""ARFF and Parquet, which declare their columns' types. A column of declared categories is an Arrow dictionary."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import arff
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gmulab.data.tables.cells import BYTES, Cells, check_limit, check_shape, distinct_names
from gmulab.errors import GmulabError

DATE_ATTRIBUTE = re.compile(r"""(@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""", re.IGNORECASE)


def read_arff(file: Iterable[str], lines: int) -> Cells:
    try:
        content = arff.load(map(_plain_line, file), encode_nominal=True, return_type=arff.DENSE_GEN)
        names, kinds = zip(*content["attributes"], strict=True)
        check_shape(lines - len(names), len(names))
        types = {"NUMERIC": pa.float64(), "REAL": pa.float64(), "STRING": pa.string()}
        schema = pa.schema([("", types.get(str(kind), pa.int32())) for kind in kinds])
        batches = []
        while rows := list(islice(content["data"], 1000)):
            batches.append(pa.record_batch(list(zip(*rows, strict=True)), schema=schema))
    except arff.ArffException as error:
        raise GmulabError(f"the ARFF is damaged or cut short: {error} Mend it, or fetch it again.") from None
    columns = pa.Table.from_batches(batches, schema).columns
    for i, kind in enumerate(kinds):
        if isinstance(kind, list):
            columns[i] = pa.chunked_array([pa.DictionaryArray.from_arrays(columns[i].combine_chunks(), kind)])
    lines = pd.RangeIndex(1, len(columns[0]) + 1)
    return Cells(dict(zip(distinct_names(names), columns, strict=True)), lines, ["Read as ARFF"])


def _plain_line(line: str) -> str:
    """Reword what the ARFF library refuses (dates, tabs in the header) or misreads (it rounds "integer" columns)."""
    if not line.lstrip().startswith("@"):
        return line
    line = DATE_ATTRIBUTE.sub(r"\1string", line.strip().replace("\t", " "))
    return re.sub(r"(?i)^(@attribute\s.*\s)integer$", r"\1numeric", line)


def parquet_parts(folder: Path) -> list[Path]:
    """The parts of a table, with part-2 before part-10. There are none if most of the folder is something else."""
    files = [path for path in folder.rglob("*.*") if not re.search(r"(^|/)[._]", path.relative_to(folder).as_posix())]
    parts = [path for path in files if path.suffix.lower() in (".parquet", ".parq", ".pq") and path.is_file()]
    parts.sort(key=lambda path: re.sub(r"\d+", lambda number: number[0].zfill(20), str(path)))
    return parts if len(parts) >= len(files) / 4 else []


def read_parquet(parts: Mapping[str, Path | IO[bytes]]) -> Cells:
    """One table of `parts`, which are keyed by their paths in its folder. A subfolder such as year=2024 is a column."""
    metadata = [pq.read_metadata(source) for source in parts.values()]
    check_shape(sum(part.num_rows for part in metadata), max((part.num_columns for part in metadata), default=0))
    tables = []
    size = 0
    for place, source in parts.items():
        for batch in pq.ParquetFile(source).iter_batches(8192, use_threads=False):
            size += batch.get_total_buffer_size()
            check_limit(BYTES, size)
            for name, value in re.findall(r"([^/=]+)=(?:__HIVE_DEFAULT_PARTITION__)?([^/]*)/", place):
                if name not in batch.column_names:
                    batch = batch.append_column(name, pa.repeat(unquote(value), len(batch)))
            tables.append(pa.table(batch))
    if not tables:
        raise GmulabError("there are no rows of data. Export the table again.")
    try:
        table = pa.concat_tables(tables, promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise GmulabError(f"its columns clash ({error}). Give each one name, and one type in all parts.") from None
    columns = table.columns
    saved = table.schema.pandas_metadata or {}
    # Parquet keeps categories of text, but only pandas' own metadata tells of categories that are numbers.
    categorical = {entry["field_name"] for entry in saved.get("columns", ()) if entry["pandas_type"] == "categorical"}
    for i, field in enumerate(table.schema):
        if field.name in categorical or pa.types.is_dictionary(field.type):
            columns[i] = columns[i].cast(pa.string()).dictionary_encode()
    index = [field.name for field in table.schema if field.name in saved.get("index_columns", ())]
    index = [name for name in index if pa.types.is_integer(table[name].type)]
    named = dict(zip(distinct_names(table.column_names), columns, strict=True))
    note = f"Read as Parquet{f', in {len(parts):,} parts' if len(parts) > 1 else ''}."
    return Cells(named, pd.RangeIndex(1, len(table) + 1), [note], index)
