"""results/recorded: studies' metrics, frozen with their settings and provenance so that they can be kept in git."""

import hashlib
from pathlib import Path
from typing import Any

from gmulab.errors import GmulabError
from gmulab.storage import read_document, write_text

RECORDED = "recorded"
METRICS, SIDECAR = "metrics.csv", "metrics.json"
# A record is replaced by one of an earlier scale only on request.
_BY_SIZE = ("smoke", "demo", "workstation", "paper")


def checksum(folder: Path) -> str:
    """A hash of the metrics in `folder`, which is the same if git has changed their line endings."""
    return hashlib.sha256((folder / METRICS).read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def gathered(scale: str) -> list[str]:
    """The studies that have metrics at `scale`."""
    return sorted(path.parent.name for path in Path("results", scale).glob(f"*/{SIDECAR}"))


def read_record(scale: str, study: str) -> dict[str, Any]:
    """How the metrics of `study` were made, once they are known to be as they were written."""
    folder = Path("results", scale, study)
    record = read_document(folder / SIDECAR)
    if not (folder / METRICS).is_file() or checksum(folder) != record.get("checksum"):
        remedy = "Restore both from git, or record the study again" if scale == RECORDED else "Delete it, and run again"
        raise GmulabError(f"{folder / METRICS} is not the file that {SIDECAR} beside it describes. {remedy}.")
    return record


def freeze(scale: str, studies: list[str], replace: bool) -> dict[str, dict[str, Any]]:
    """Record `studies`, or else all that have metrics at `scale`. If one of them cannot be recorded, none is."""
    if scale == RECORDED:
        raise GmulabError(f'"{RECORDED}" is where results are recorded to. Name the scale that they were run at.')
    available = gathered(scale)
    if missing := [study for study in studies if study not in available] or ([] if available else ["all"]):
        command = f"snakemake {' '.join(missing)} --config scale={scale}"
        raise GmulabError(f"results/{scale} has no finished metrics to record. Run `{command}` first.")
    records = {study: read_record(scale, study) for study in studies or available}
    for study in [] if replace else sorted(records.keys() & gathered(RECORDED)):
        held = read_document(Path("results", RECORDED, study, SIDECAR))["scale"]
        if held in _BY_SIZE and scale in _BY_SIZE[: _BY_SIZE.index(held)]:
            raise GmulabError(f"the record of {study} is of the larger scale {held}. To replace it, add --replace.")
    for study in records:
        for name in (METRICS, SIDECAR):
            write_text(Path("results", RECORDED, study, name), Path("results", scale, study, name).read_text("utf-8"))
    return records
