"""The results that the tables and figures on disk, and the record, came from."""

from collections.abc import Iterator, Mapping
from os.path import normpath
from pathlib import Path
from typing import Any

from gmulab.engine.metrics import RECORDED, gathered
from gmulab.engine.paths import PROVENANCE, RECORD, areas, caption_file
from gmulab.engine.records import read_record, records_in, source_folders, task_folders
from gmulab.errors import GmulabError
from gmulab.storage import read_document


def reported(scale: str) -> set[Path]:
    """The task folders of `scale` behind them, with all that those read, whatever config/ says by now."""
    found = _with_upstream(set(_drawn_or_pointed_at(scale)))
    for place in (scale, RECORDED):
        for study in gathered(place):
            provenance = read_document(Path("results", place, study, PROVENANCE))
            if provenance["scale"] == scale and provenance["finished"]:
                found |= _with_upstream(_sources(provenance, scale), provenance["finished"])
    return found


def _drawn_or_pointed_at(scale: str) -> Iterator[Path]:
    for caption in Path().glob(caption_file(scale, "[!.]*")):
        yield from map(Path, read_document(caption).get("inputs", {}).values())
    for pointer in Path("results/runs", scale).glob("*/*/*/*/run.json"):
        yield Path(normpath(pointer.parent / read_document(pointer)["folder"]))


def _sources(provenance: Mapping[str, Any], scale: str) -> set[Path]:
    names = {source.partition(" ")[2] for source in provenance.get("sources", [""])}
    folders = {Path(name) for name in names if name}
    if "" in names:
        # An early release did not note the sources, so they could be any results that existed then.
        for area in areas(scale):
            folders.update(folder for folder in task_folders(area) if _was_finished(folder, provenance["finished"]))
    return folders


def _with_upstream(folders: set[Path], gathered_after: str | None = None) -> set[Path]:
    """`gathered_after` is when the last of the results behind a table finished."""
    found: set[Path] = set()
    pending = set(folders)
    while pending:
        folder = pending.pop()
        found.add(folder)
        record = read_record(folder)
        if record is None and (folder / RECORD).exists():
            raise GmulabError(
                f"{folder / RECORD} is damaged, so the runs behind a table cannot be told from unused ones. "
                "Restore it, or run Snakemake to have it rebuilt, or delete it to let those runs go."
            )
        if record:
            pending.update(map(Path, source_folders(record).values()))
        if gathered_after and not _was_finished(folder, gathered_after):
            # The task has been redone since, and its earlier results were given other names.
            pending.update(other for other, each in records_in(folder.parent).items() if each["digest"] == folder.name)
        pending -= found
    return found


def _was_finished(folder: Path, moment: str) -> bool:
    record = read_record(folder)
    return record is not None and record["finished"] <= moment
