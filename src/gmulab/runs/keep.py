"""Carrying results across an edit to the code that the user knows to be harmless."""

import json
import re
from collections import ChainMap, defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from fnmatch import fnmatch
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from gmulab.engine.paths import areas
from gmulab.engine.provenance import environment
from gmulab.engine.records import Record, carry, read_record, set_aside, source_folders, task_folders
from gmulab.engine.schedule import Schedule
from gmulab.engine.spares import protect
from gmulab.engine.task import Task, identity, with_upstream
from gmulab.migrations import current_params, module_digests
from gmulab.runs.first_release import verified_record
from gmulab.storage import digest_of

_OUR_MODULE = re.compile(r'(?<=")gmulab(\.\w+)+:')


class Keepable(NamedTuple):
    """The `record` in the folder `source`, whose settings and data are those of `task`, but not its code."""

    task: Task
    source: Path
    record: Record

    @property
    def changed(self) -> list[str] | None:
        return changed_code(self.task, self.record)


def unplanned(schedule: Schedule) -> list[Path]:
    """The task folders of the schedule's scale that it does not lead to."""
    planned = {Path(folder) for folder in schedule.tasks}
    planned.update(*(folder.parents for folder in list(planned)))
    return [folder for area in areas(schedule.scale) for folder in task_folders(area) if folder not in planned]


def settings_of(record: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in a record or a task's description, in a form that outlasts moving one of our functions."""
    call = json.loads(json.dumps({"function": record["function"], **record["params"]}))
    settings = json.loads(_OUR_MODULE.sub("", json.dumps(current_params(call))))
    return settings | {f"<{role}>": settings_of(each) for role, each in record["generated"].items()}


def code_of(task: Task) -> dict[str, str]:
    generated = (code_of(source) for source in task.inputs.values() if not source.stored)
    return dict(ChainMap(dict(task.code.modules), *generated))


def changed_code(task: Task, record: Record) -> list[str] | None:
    """The modules that differ, or None for a result of an earlier release, which does not tell."""
    then = module_digests(record)
    if then is None:
        return None
    now = code_of(task)
    return sorted(name for name in {*now, *then} if now.get(name) != then.get(name))


def keepable(schedule: Schedule, patterns: Sequence[str] = ()) -> list[Keepable]:
    """What could be kept, each after its inputs. With `patterns`, only folders that match one, and what they need."""
    scale = schedule.scale
    globs = [f"*{pattern}*" for pattern in patterns or [""]]
    wanted = [task for folder, task in schedule.tasks.items() if any(fnmatch(folder, glob) for glob in globs)]
    left = [task for task in with_upstream(wanted, scale).values() if not schedule.record(task.folder(scale))]
    settings = {task: digest_of(settings_of(task.describe(scale))) for task in left}
    candidates = _candidates(schedule, set(settings.values())) if left else {}

    found: dict[str, Keepable] = {}
    for task in left:
        inputs = [source.folder(scale) for source in task.sources.values()]
        records = [found[folder].record if folder in found else schedule.record(folder) for folder in inputs]
        contents = [_contents_so_far(record) if record else [] for record in records]
        keys = (digest_of(settings[task], dict(zip(task.sources, read, strict=True))) for read in product(*contents))
        choices = [Keepable(task, *each) for key in keys for each in candidates.get(key, ())]
        latest = sorted(choices, key=lambda each: each.record["finished"], reverse=True)
        if latest:
            found[task.folder(scale)] = min(latest, key=lambda each: (each.changed is None, len(each.changed or ())))
    return list(found.values())


def _contents_so_far(record: Record) -> list[str]:
    """Keeping a run changes its `content` but not its files, so what read it before that may still be kept."""
    return [each["content"] for each in (record, *record.get("kept", []))]


def _candidates(schedule: Schedule, needed: set[str]) -> dict[str, list[tuple[Path, Record]]]:
    """The whole results that no task leads to and whose settings are `needed`, by those and by what they read."""
    verified = cache(lambda folder: verified_record(folder, verified))
    candidates = defaultdict(list)
    for folder in unplanned(schedule):
        record = read_record(folder)
        settings = digest_of(settings_of(record)) if record else ""
        whole = verified(folder) if settings in needed else None
        if whole:
            candidates[digest_of(settings, whole["read"])].append((folder, whole))
    return candidates


def keep(scale: str, results: Sequence[Keepable]) -> None:
    """Give each of `results` to its task, and say so in its record. The folders that they came from stay."""
    when = {"on": datetime.now(UTC).isoformat(timespec="seconds"), "commit": environment()["commit"]}
    for result in results:
        task = result.task.describe(scale)
        record = result.record
        read = {role: (read_record(folder) or {})["content"] for role, folder in source_folders(task).items()}
        note = {"from": str(result.source), **when, "changed": result.changed or [], "content": record["content"]}
        carried = {"read": read, "code": code_of(result.task), "kept": [*record.get("kept", []), note]}
        set_aside(task["folder"])
        carry(result.source, task["folder"], record | identity(task) | carried)
        protect(Path(task["folder"]))
