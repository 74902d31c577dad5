"""A study's metrics.csv, from the records of its planned tasks. A missing record is an error, never a gap."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gmulab.config.recorded import METRICS, checksum
from gmulab.data.frames import write_csv
from gmulab.data.storage import read_document
from gmulab.engine.paths import RECORD
from gmulab.errors import GmulabError

COLUMNS = {"study": "", "dataset": "", "setting": "", "model": "", "seed": 0, "metric": "", "value": None}


def collect(
    study: str, sources: Sequence[Mapping[str, Any]], folder: str, protocol: Mapping[str, Any]
) -> dict[str, Any]:
    """Write metrics.csv, and return what is kept beside it: its checksum, its provenance and the `protocol`."""
    records = [read_document(Path(source["folder"], RECORD)) for source in sources]
    rows = [
        {**COLUMNS, **source["labels"], **row, "study": study}
        for source, record in zip(sources, records, strict=True)
        for row in record["rows"]
    ]
    metrics = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(COLUMNS))
    if (repeated := metrics.drop(columns="value").duplicated()).any():
        raise GmulabError(f"the study {study} measured the same thing twice: {metrics[repeated].iloc[0].to_dict()}")
    write_csv(metrics, Path(folder, METRICS))
    made = dict(zip((source["folder"] for source in sources), records, strict=True))
    return {"checksum": checksum(Path(folder)), **_provenance(_with_inputs(made)), **protocol}


def _with_inputs(made: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    """The records `made`, and those of the runs and data behind them that have not been deleted since."""
    records = list(made.values())
    for record in records:
        for folder in record["inputs"].values():
            if folder not in made and Path(folder, RECORD).exists():
                made[folder] = read_document(Path(folder, RECORD))
                records.append(made[folder])
    return records


def _provenance(records: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    versions = {f"{name} {version}" for record in records for name, version in record["versions"].items() if version}
    return {
        "commits": sorted({record["commit"] for record in records if record["commit"]}),
        "processors": sorted({record["processor"] for record in records}),
        "gpus": sorted({record["notes"].get("device", "cpu") for record in records} - {"cpu"}),
        "versions": sorted(versions),
        "seconds": round(sum(record["seconds"] for record in records)),
        "finished": max((record["finished"] for record in records), default=None),
    }
