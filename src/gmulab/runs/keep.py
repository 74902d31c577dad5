"""Carrying results across an edit to the code that the user knows to be harmless."""

import json
from collections import ChainMap, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from fnmatch import fnmatch
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from gmulab.references import REFERENCE
from gmulab.storage import digest_of
from gmulab.engine.paths import areas
from gmulab.engine.provenance import environment
from gmulab.engine.records import (
    Record,
    carry,
    content_of,
    damage,
    list_files,
    read_record,
    set_aside,
    source_folders,
    task_folders,
)
from gmulab.engine.schedule import Schedule
from gmulab.engine.spares import protect
from gmulab.engine.task import Task, identity, with_upstream


class Keepable(NamedTuple):
    """The `record` in the folder `source`, whose settings and data are those of `task`, but not its code."""

    task: Task
    source: Path
    record: Record

    @property
    def changed(self) -> list[str]:
        return changed_code(self.task, self.record)


def unplanned(schedule: Schedule) -> list[Path]:
    """The task folders of the schedule's scale that it does not lead to."""
    planned = {Path(folder) for folder in schedule.tasks}
    planned.update(*(folder.parents for folder in list(planned)))
    return [folder for area in areas(schedule.scale) for folder in task_folders(area) if folder not in planned]


def settings_of(made: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in a record or a task's description, in a form that outlasts moving a function to another module."""
    text = REFERENCE.sub(lambda match: match[0].partition(":")[2], json.dumps([made["function"], made["params"]]))
    function, params = json.loads(text)
    return {
        "function": function,
        **params,
        **{f"<{role}>": settings_of(each) for role, each in made["generated"].items()},
    }


def code_of(task: Task) -> dict[str, str]:
    generated = (code_of(source) for source in task.inputs.values() if not source.stored)
    return dict(ChainMap(dict(task.code.definitions), *generated))


def changed_code(task: Task, record: Record) -> list[str]:
    """The definitions that differ. The first release did not record them, so for its results the list is empty."""
    now, then = code_of(task), record.get("code")
    return sorted(name for name in {*now, *then} if now.get(name) != then.get(name)) if then else []


def keepable(schedule: Schedule, patterns: Sequence[str] = ()) -> list[Keepable]:
    """What could be kept, each after its inputs. With `patterns`, only folders that match one, and what they need."""
    scale, sealed = schedule.scale, cache(lambda folder: _sealed(folder, sealed))
    wanted = [
        task
        for folder, task in schedule.tasks.items()
        if any(fnmatch(folder, f"*{pattern}*") for pattern in patterns or [""])
    ]
    left = [task for task in with_upstream(wanted, scale).values() if not schedule.record(task.folder(scale))]
    needed = {digest_of(settings_of(task.describe(scale))) for task in left}
    offers = defaultdict(list)
    for folder in unplanned(schedule) if left else []:
        settings = digest_of(settings_of(record)) if (record := read_record(folder)) else ""
        if settings in needed and (record := sealed(folder)):
            offers[digest_of(settings, record["read"])].append((folder, record))

    found: dict[str, Keepable] = {}
    for task in left:
        settings = digest_of(settings_of(task.describe(scale)))
        # An input serves under any content that it has had, if it was only ever kept.
        inputs = [source.folder(scale) for source in task.sources.values()]
        records = [found[folder].record if folder in found else schedule.record(folder) for folder in inputs]
        contents = [
            [each["content"] for each in (record, *record.get("kept", []))] if record else [] for record in records
        ]
        keys = (digest_of(settings, dict(zip(task.sources, read, strict=True))) for read in product(*contents))
        choices = [Keepable(task, *offer) for key in keys for offer in offers[key]]
        latest = sorted(choices, key=lambda each: each.record["finished"], reverse=True)
        if latest:
            found[task.folder(scale)] = min(latest, key=lambda each: ("code" not in each.record, len(each.changed)))
    return list(found.values())


def keep(scale: str, results: Sequence[Keepable]) -> None:
    """Give each of `results` to its task, and say so in its record. The folders that they came from stay."""
    when = {"on": datetime.now(UTC).isoformat(timespec="seconds"), "commit": environment()["commit"]}
    for result in results:
        task, record = result.task.describe(scale), result.record
        read = {role: (read_record(folder) or {})["content"] for role, folder in source_folders(task).items()}
        note = {"from": str(result.source), **when, "changed": result.changed, "content": record["content"]}
        carried = {"read": read, "code": code_of(result.task), "kept": [*record.get("kept", []), note]}
        set_aside(task["folder"])
        carry(result.source, task["folder"], record | identity(task) | carried)
        protect(Path(task["folder"]))


def _sealed(folder: Path, sealed: Any) -> Record | None:
    """The record in `folder` if its files are whole. One of the first release, which has no hashes, is given them."""
    if (record := read_record(folder)) is None or "content" in record:
        return None if record is None or damage(folder, record, thorough=True) else record
    inputs = {role: sealed(Path(source)) for role, source in source_folders(record).items()}
    if not all(inputs.values()) or not _opens(folder, record):
        return None
    read = {role: source["content"] for role, source in inputs.items()}
    record |= {"files": list_files(folder), "computation": record["digest"], "read": read}
    return record | {"content": content_of(record)}


def _opens(folder: Path, record: Record) -> bool:
    """Whether the dataset or the network in `folder` is all there."""
    from safetensors import SafetensorError, safe_open

    from gmulab.data.dataset import Dataset

    try:
        documents = {file.name: json.loads(file.read_bytes()) for file in folder.glob("*.json")}
        if digests := record["notes"].get("data_digests"):
            return {name: split.digest for name, split in Dataset.load(folder).splits.items()} == digests
        if "parameters" in record["notes"]:
            for name in documents["model.json"]["weights"].values():
                safe_open(folder / name, "numpy")
            return (
                len((folder / "curve.csv").read_text().splitlines()) > documents["model.json"]["epochs"]["last_epoch"]
            )
    except (OSError, ValueError, KeyError, EOFError, SafetensorError):
        return False
    return True
