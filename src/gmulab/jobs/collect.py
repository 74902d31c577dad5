"""A study's metrics.csv, from the records of its planned tasks. A missing record is an error, never a gap."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gmulab.errors import GmulabError
from gmulab.frames import write_csv
from gmulab.plan.layout import RECORD
from gmulab.storage import read_document

COLUMNS = {"study": "", "dataset": "", "setting": "", "model": "", "seed": 0, "metric": "", "value": None}


def collect(study: str, sources: Sequence[Mapping[str, Any]], folder: str) -> dict[str, Any]:
    """Write metrics.csv, and return the commits and processors that its rows came from."""
    records = [read_document(Path(source["folder"], RECORD)) for source in sources]
    rows = [
        {**COLUMNS, **source["labels"], **row, "study": study}
        for source, record in zip(sources, records, strict=True)
        for row in record["rows"]
    ]
    metrics = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(COLUMNS))
    if (repeated := metrics.drop(columns="value").duplicated()).any():
        raise GmulabError(f"the study {study} measured the same thing twice: {metrics[repeated].iloc[0].to_dict()}")
    write_csv(metrics, Path(folder, "metrics.csv"))
    return {
        "commits": sorted({record["commit"] for record in records if record["commit"]}),
        "processors": sorted({record["processor"] for record in records}),
        "finished": max((record["finished"] for record in records), default=None),
    }
