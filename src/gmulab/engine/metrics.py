"""A study's metrics.csv, from the records of its planned tasks. A missing record is an error, never a gap."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from gmulab.engine.paths import METRICS, PROVENANCE, RECORD
from gmulab.engine.records import Record, read_record, source_folders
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

    records = {source["folder"]: _scored(source["folder"]) for source in sources}
    rows = [
        {**COLUMNS, **source["labels"], **row, "study": study}
        for source in sources
        for row in records[source["folder"]]["rows"]
    ]
    metrics = pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(COLUMNS))
    if (repeated := metrics.drop(columns="value").duplicated()).any():
        raise GmulabError(f"the study {study} measured the same thing twice: {metrics[repeated].iloc[0].to_dict()}")
    provenance = _provenance(_with_inputs(dict(records)))
    write_csv(metrics, Path(out))
    # In the order of the rows, so that `gmulab trace` finds each row's task.
    counted = [f"{len(records[source['folder']]['rows'])} {source['folder']}" for source in sources]
    return {"checksum": checksum(Path(out).read_bytes()), **provenance, **protocol, "sources": counted}


def study_of(folder: str) -> str:
    """The study in a folder of metrics. A record keeps a study's further scales in folders such as vision-paper."""
    return folder.partition("-")[0]


def largest_first(made: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """The folders, of which `made` has each one's provenance, from the largest scale down."""
    sizes = {scale: size for size, scale in enumerate(SCALES_BY_SIZE)}
    return sorted(made, key=lambda folder: -sizes.get(made[folder]["scale"], 0))


def gathered(scale: str) -> list[str]:
    """The folders that have metrics at `scale`."""
    if scale == RECORDED:
        recover(Path("results", RECORDED))
    # Elsewhere a missing provenance means an unfinished step, but a record that has lost its own is damaged.
    files = [PROVENANCE, METRICS] if scale == RECORDED else [PROVENANCE]
    return sorted({path.parent.name for file in files for path in Path("results", scale).glob(f"*/{file}")})


def row_sources(made: Mapping[str, Any], rows: int) -> list[str]:
    """The folder of the task behind each of the `rows`. It is empty where an early release did not note it."""
    counted = (source.split(" ", 1) for source in made.get("sources", [f"{rows} "]))
    return [source for count, source in counted for _ in range(int(count))]


def checksum(metrics: bytes) -> str:
    """A hash of the file's content, which is the same if git has changed its line endings."""
    return hashlib.sha256(metrics.replace(b"\r\n", b"\n")).hexdigest()


def read_provenance(folder: Path) -> dict[str, Any]:
    """How the metrics in `folder` were made, once they are known to be as they were written."""
    made = read_document(folder / PROVENANCE) if (folder / PROVENANCE).exists() else {}
    if not (folder / METRICS).is_file() or checksum((folder / METRICS).read_bytes()) != made.get("checksum"):
        remedy = "Restore both from git" if folder.parent.name == RECORDED else "Run Snakemake to have it rebuilt"
        raise GmulabError(f"{folder / METRICS} is not the file that {PROVENANCE} beside it describes. {remedy}.")
    return made


def _scored(folder: str) -> Record:
    if (record := read_record(folder)) is None:
        raise GmulabError(f"{folder}/{RECORD} is missing or damaged. Run Snakemake again to have it rebuilt.")
    return record


def _with_inputs(made: dict[str, Record]) -> list[Record]:
    """The records `made`, and those of the runs and data behind them that have not been deleted since."""
    records = list(made.values())
    for record in records:
        for role, folder in source_folders(record).items():
            if folder not in made and (source := read_record(folder)):
                made[folder] = source
                records.append(source)
            if folder in made and made[folder]["content"] != record["read"][role]:
                raise GmulabError(f"{folder} has changed since {record['name']} read it. Run Snakemake again.")
    return records


def _provenance(records: Sequence[Record]) -> dict[str, Any]:
    versions = {f"{name} {version}" for record in records for name, version in record["versions"].items() if version}
    return {
        "commits": sorted({record["commit"] for record in records if record["commit"]}),
        "processors": sorted({record["processor"] for record in records}),
        "gpus": sorted({record["notes"].get("device", "cpu") for record in records} - {"cpu"}),
        "versions": sorted(versions),
        "seconds": round(sum(record["seconds"] for record in records)),
        "finished": max((record["finished"] for record in records), default=None),
        "kept": sum("kept" in record for record in records),
    }
