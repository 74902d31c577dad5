"""ARFF and Parquet, which declare their columns' types."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import arff
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gmulab.data.tabular.cells import Cells, distinct_names, spool
from gmulab.data.tabular.text import open_seekable, open_text
from gmulab.errors import GmulabError

DATE_ATTRIBUTE = re.compile(r"""(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""", re.IGNORECASE | re.DOTALL)


def read_arff(path: Path, encoding: str) -> Cells:
    with open_text(path, encoding) as file:
        try:
            content = arff.load(_plain_lines(file), return_type=arff.DENSE_GEN)
            names, kinds = zip(*content["attributes"], strict=True)
            types = [pa.float64() if kind in ("NUMERIC", "REAL") else pa.string() for kind in kinds]
            stored = spool(enumerate(content["data"], 1), types)
        except arff.ArffException as error:
            raise GmulabError(f"the ARFF is damaged or cut short: {error} Mend it, or fetch it again.") from None

    def column(position: int) -> pd.Series:
        declared = kinds[position]
        if not isinstance(declared, list):
            return stored(position)
        return stored(position).astype(pd.CategoricalDtype(sorted(set(declared) - {None})))

    return Cells(distinct_names(names), column, [f"Read as ARFF in {encoding}."])


def _plain_lines(lines: Iterable[str]) -> Iterator[str]:
    """Reword what the ARFF library refuses (dates, tabs in the header) or misreads (it rounds "integer" columns)."""
    for line in lines:
        if line.lstrip().startswith("@"):
            line = DATE_ATTRIBUTE.sub(r"\1string", line.strip().replace("\t", " "))
            line = re.sub(r"(?i)^(@attribute\s.*\s)integer$", r"\1numeric", line)
        yield line


def read_parquet(path: Path) -> Cells:
    file = pq.ParquetFile(open_seekable(path))
    schema, saved = file.schema_arrow, file.schema_arrow.pandas_metadata or {}
    # Parquet keeps categories of text, but only pandas' own metadata tells of categories that are numbers.
    categorical = {entry["field_name"] for entry in saved.get("columns", ()) if entry["pandas_type"] == "categorical"}
    fields = [field for field in schema if not field.name.startswith("__index_level_")]
    if not file.metadata.num_rows:
        raise GmulabError("there are column names but no rows of data. Export the table again.")
    if len({field.name for field in fields}) < len(fields):
        raise GmulabError("several columns have the same name. Rename them.")

    def column(position: int) -> pd.Series:
        name, kind = fields[position].name, fields[position].type
        values = file.read([name], use_threads=False).column(name)
        if pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
            raise GmulabError(f'the column "{name}" holds {kind}, not single values. Leave it out with --drop.')
        if name in categorical or pa.types.is_dictionary(kind):
            series = values.cast(pa.string()).to_pandas().astype("category")
        elif pa.types.is_timestamp(kind) or pa.types.is_date(kind):
            series = pd.to_datetime(values.to_pandas(), utc=True)
        elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
            series = values.cast(pa.float64(), safe=False).to_pandas()
        else:
            series = values.cast(pa.string()).to_pandas()
        return series.set_axis(pd.RangeIndex(1, len(series) + 1))

    return Cells(distinct_names([field.name for field in fields]), column, ["Read as Parquet."])
