"""A study's metrics.csv, from the records of its planned tasks. A missing record is an error, never a gap."""

import csv
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from gmulab.engine.paths import METRICS, PROVENANCE
from gmulab.engine.records import Record, checked_record, read_record, source_folders
from gmulab.engine.swap import recover
from gmulab.engine.task import Labels
from gmulab.errors import GmulabError
from gmulab.storage import read_document

RECORDED = "recorded"
SCALES_BY_SIZE = ("smoke", "demo", "workstation", "paper")
COLUMNS = {"study": "", "dataset": "", "setting": "", "model": "", "seed": 0, "metric": "", "value": None}


class Measurement(TypedDict):
    folder: str
    labels: Labels


def collect(study: str, sources: Sequence[Measurement], protocol: Mapping[str, Any], out: str) -> dict[str, Any]:
    """Write the metrics to `out`, and return their provenance, of which the `protocol` is a part."""
    # Planning reads this module too.
    import pandas as pd

    from gmulab.frames import write_csv

    records = {source["folder"]: checked_record(source["folder"]) for source in sources}
    rows = [
        {**COLUMNS, **source["labels"], **row, "study": study}
        for source in sources
        for row in records[source["folder"]]["rows"]
    ]
    metrics = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(COLUMNS))
    repeated = metrics.drop(columns="value").duplicated()
    if repeated.any():
        raise GmulabError(f"the study {study} measured the same thing twice: {metrics[repeated].iloc[0].to_dict()}")
    provenance = combined([_provenance(record) for record in _with_inputs(records)])
    write_csv(metrics, Path(out))
    # In the order of the rows, so that `gmulab trace` finds each row's task.
    counted = [f"{len(records[source['folder']]['rows'])} {source['folder']}" for source in sources]
    return {"checksum": checksum(Path(out).read_bytes()), **provenance, **protocol, "sources": counted}


def study_of(folder: str) -> str:
    """The study in a folder of metrics. A study's further recorded scales have folders such as vision-paper."""
    return folder.partition("-")[0]


def largest_first(provenances: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The folders, of which `provenances` has each one's, from the largest scale down."""
    sizes = {scale: size for size, scale in enumerate(SCALES_BY_SIZE)}
    return sorted(provenances, key=lambda folder: -sizes.get(provenances[folder]["scale"], 0))


def gathered(scale: str) -> list[str]:
    """The folders that have metrics at `scale`."""
    if scale == RECORDED:
        recover(Path("results", RECORDED))
    # Elsewhere a missing provenance means an unfinished step, but recorded metrics without one are damaged.
    files = [PROVENANCE, METRICS] if scale == RECORDED else [PROVENANCE]
    return sorted({path.parent.name for file in files for path in Path("results", scale).glob(f"*/{file}")})


def row_sources(provenance: Mapping[str, Any], rows: int) -> list[str]:
    """The folder of the task behind each of the `rows`. It is empty where an early release did not note it."""
    counted = (source.split(" ", 1) for source in provenance.get("sources", [f"{rows} "]))
    return [source for count, source in counted for _ in range(int(count))]


def checksum(metrics: bytes) -> str:
    """A hash of the file's content, which is the same if git has changed its line endings."""
    return hashlib.sha256(metrics.replace(b"\r\n", b"\n")).hexdigest()


def read_provenance(folder: Path) -> dict[str, Any]:
    """How the metrics in `folder` were made, once they are known to be as they were written."""
    provenance = read_document(folder / PROVENANCE) if (folder / PROVENANCE).exists() else {}
    if not (folder / METRICS).is_file() or checksum((folder / METRICS).read_bytes()) != provenance.get("checksum"):
        remedy = "Restore both from git" if folder.parent.name == RECORDED else "Run Snakemake to have it rebuilt"
        raise GmulabError(f"{folder / METRICS} is not the file that {PROVENANCE} beside it describes. {remedy}.")
    return provenance


def read_rows(path: Path) -> list[dict[str, str]]:
    """The rows of a CSV file, as the text that was stored."""
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def combined(parts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Where and when the `parts` were made, as one. Each is the provenance of one task or of several."""
    lists = ("commits", "processors", "gpus", "versions")
    return {
        **{key: sorted({value for part in parts for value in part[key] if value}) for key in lists},
        "seconds": round(sum(part["seconds"] for part in parts)),
        "finished": max((part["finished"] for part in parts), default=None),
        "kept": sum(part.get("kept", 0) for part in parts),
    }


def _provenance(record: Record) -> dict[str, Any]:
    return {
        "commits": [record["commit"]],
        "processors": [record["processor"]],
        "gpus": {record["notes"].get("device")} - {"cpu"},
        "versions": [f"{name} {version}" for name, version in record["versions"].items() if version],
        "seconds": record["seconds"],
        "finished": record["finished"],
        "kept": "kept" in record,
    }


def _with_inputs(measured: Mapping[str, Record]) -> list[Record]:
    """The records of the measurements, and of the runs and data behind them that have not been deleted since."""
    found = dict(measured)
    unchecked = list(measured.values())
    while unchecked:
        record = unchecked.pop()
        for role, folder in source_folders(record).items():
            source = found.get(folder) or read_record(folder)
            if source and source["content"] != record["read"][role]:
                raise GmulabError(f"{folder} has changed since {record['name']} read it. Run Snakemake again.")
            if source and folder not in found:
                found[folder] = source
                unchecked.append(source)
    return list(found.values())
