"""A task's folder. Its record.json says how it was made and what its files hold, so that damage is noticed."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gmulab.engine.paths import ATTEMPT, FAILURE, RECORD
from gmulab.errors import GmulabError
from gmulab.storage import FORMAT_VERSION, atomic, check_version, digest_of, file_hash, write_document

# docs/architecture.md lists the keys.
Record = dict[str, Any]
_UNFINISHED = (ATTEMPT, FAILURE, "checkpoint-", ".partial-")


def read_record(folder: str | Path) -> Record | None:
    """The record in `folder`, or None if it is absent or damaged."""
    try:
        with open(f"{folder}/{RECORD}", "rb") as file:  # noqa: PTH123 (planning opens tens of thousands)
            record = json.load(file)
        version = record["format_version"]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
    # Earlier releases wrote no checksum.
    if "checksum" in record and record.pop("checksum") != _checksum(record):
        return None
    if version != 1:
        check_version(version, Path(folder, RECORD))
    return record


def records_in(parent: Path) -> dict[Path, Record]:
    """The record of each task folder in `parent` that has a sound one."""
    found = {file.parent: read_record(file.parent) for file in parent.glob(f"*/{RECORD}")}
    return {folder: record for folder, record in found.items() if record}


def _checksum(record: Record) -> str:
    return hashlib.sha256(json.dumps(record).encode()).hexdigest()


def damage(folder: str | Path, record: Record | None, thorough: bool = False) -> str | None:
    """What is wrong with `record` or its files. Only a `thorough` check reads them, rather than their sizes."""
    if record is None:
        return f"{folder}/{RECORD} is {'damaged' if Path(folder, RECORD).exists() else 'missing'}"
    for name, (size, checksum) in record.get("files", {}).items():
        path = Path(folder, name)
        if not path.is_file():
            return f"{path} is missing"
        if path.stat().st_size != size or (thorough and file_hash(path) != checksum):
            return f"{path} is damaged"
    return None


def whole_record(folder: str | Path, thorough: bool = False) -> Record | None:
    """The record in `folder`, unless it or one of its files is missing or damaged."""
    record = read_record(folder)
    return record if record and not damage(folder, record, thorough) else None


def checked_record(folder: str | Path, thorough: bool = False) -> Record:
    """The record of a result that is about to be read. Any damage is an error."""
    record = read_record(folder)
    problem = damage(folder, record, thorough)
    if problem or record is None:
        raise GmulabError(f"{problem}. Restore it, or delete it and run Snakemake again to have it rebuilt.")
    return record


def source_folders(record: Mapping[str, Any]) -> dict[str, str]:
    """The stored inputs in a record or a task's description, by their roles in `Task.sources`."""
    folders = dict(record["inputs"])
    for role, generated in record["generated"].items():
        folders |= {f"{role}/{inner}": folder for inner, folder in source_folders(generated).items()}
    return folders


def list_files(folder: str | Path) -> dict[str, list[int | str]]:
    """The size and the hash of each result in `folder`."""
    files = (file for file in sorted(Path(folder).rglob("*")) if file.is_file())
    results = (file for file in files if not file.name.startswith((RECORD, *_UNFINISHED)))
    return {str(file.relative_to(folder)): [file.stat().st_size, file_hash(file)] for file in results}


def content_of(record: Record) -> str:
    """A digest of all that later tasks get from this one. A dataset is its files, but a network is also its code."""
    if "dataset.json" in record["files"]:
        return digest_of(record["files"])
    return digest_of(record["files"], record["computation"], record["read"])


def finish(folder: str | Path, record: Record) -> None:
    """Write the `record`, which marks the task as done, and remove what only an unfinished task needs."""
    record = {"format_version": FORMAT_VERSION, **record, "content": content_of(record)}
    write_document(Path(folder, RECORD), {**record, "checksum": _checksum(record)})
    for leftover in [file for file in Path(folder).iterdir() if file.name.startswith(_UNFINISHED)]:
        leftover.unlink(missing_ok=True)


def set_aside(folder: str | Path) -> None:
    """Make room for a task to be redone. What was there stays, under another name, until it is pruned."""
    if Path(folder, RECORD).exists():
        Path(folder).rename(unused_name(Path(folder)))


def unused_name(folder: Path) -> Path:
    """A task folder beside `folder` that no plan leads to."""
    return folder.with_name(uuid.uuid4().hex[:12])


def carry(source: str | Path, folder: str | Path, record: Record) -> None:
    """Finish the task in `folder` with the files in `source`, which are linked where the file system allows it."""
    for name in record["files"]:
        Path(folder, name).unlink(missing_ok=True)
        link(Path(source, name), Path(folder, name))
    finish(folder, record)


def link(source: Path, target: Path) -> None:
    """Make `target` a second name for the file `source`, or a copy on a file system that has no hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        with atomic(target) as partial:
            shutil.copy2(source, partial)


def task_folders(area: Path) -> Iterator[Path]:
    """Every folder under `area` that is named by a digest, whether or not any plan leads to it."""
    for parent, children, files in os.walk(area):
        name = Path(parent).name
        if len(name) == 12 and set(name) <= set("0123456789abcdef") and (files or not children):
            children.clear()
            yield Path(parent)
