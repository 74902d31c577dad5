"""Running tasks, and storing their records."""

import shutil
import sys
import time
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset
from gmulab.engine import records
from gmulab.engine.code import load_code
from gmulab.engine.locks import task_lock
from gmulab.engine.paths import ATTEMPT, FAILURE, RECORD
from gmulab.engine.provenance import environment
from gmulab.engine.records import Record, source_folders
from gmulab.engine.spares import protect
from gmulab.engine.task import Description, call_text, identity
from gmulab.errors import GmulabError, is_full_disk
from gmulab.references import resolve
from gmulab.storage import read_document, write_document

_STOPPED = "it was stopped before it finished, by a signal or by a limit on time or memory"


class Outcome(NamedTuple):
    """Whether a task `failed`, and how many tasks at the end of the list are `left` for a fresh process."""

    failed: bool
    left: int = 0


def run_tasks(
    tasks: Sequence[Description], machine: Context, log: str, report: Callable[[str, Exception], str]
) -> Outcome:
    """Finish each of `tasks` with the settings of `machine`, carrying on past failures where that is of use."""
    runner = _Runner(machine, log)
    failed = False
    # All code is loaded first, so that an edit made while the job runs changes nothing.
    modules = [_load(task) for task in tasks]
    for number, (task, code) in enumerate(zip(tasks, modules, strict=True), 1):
        if any(map(_has_failed, task["inputs"].values())):
            failed = True
            continue  # It scores a run of this job, whose own failure has been reported.
        try:
            print(task["name"], file=sys.stderr, flush=True)
            runner.run(task, code)
        except Exception as error:
            failed = True
            message = report(task["name"], error)
            with suppress(OSError):  # The disk may be full.
                write_document(Path(task["folder"], FAILURE), {"error": message, "log": log})
            if is_full_disk(error):
                break  # The other tasks would do all their work, and then fail to store it.
            if _uses_cuda():
                # A failed graph capture or a failed kernel makes every later use of CUDA in this process fail too.
                return Outcome(failed, left=len(tasks) - number)
    return Outcome(failed)


def _has_failed(folder: str) -> bool:
    return Path(folder, FAILURE).exists() and not Path(folder, RECORD).exists()


def _uses_cuda() -> bool:
    return "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()


def _load(task: Description) -> dict[str, str]:
    """The digests of the modules that `task` and its generated inputs use."""
    code = load_code(call_text(task["function"], task["params"]))
    if code.digest != task["code"]:
        raise GmulabError(
            f"the code behind {task['name']} changed after it was planned. Run Snakemake again. If this repeats, "
            "your code imports a file by changing sys.path, so put that file's folder in PYTHONPATH."
        )
    return dict(ChainMap(dict(code.modules), *map(_load, task["generated"].values())))


class _Runner:
    def __init__(self, machine: Context, log: str) -> None:
        self._machine = machine
        self._log = log
        self._content = cache(lambda folder: records.checked_record(folder, thorough=True)["content"])
        self._neighbours = cache(records.records_in)
        # Neighbours in a pack usually share their data, so the latest is kept.
        self._latest: dict[str, Dataset] = {}

    def run(self, task: Description, code: Mapping[str, str]) -> None:
        _lock = task_lock(task["digest"]) if task["folder"].startswith("results/runs/") else None
        self._finish(task, code)
        protect(Path(task["folder"]))

    def _finish(self, task: Description, code: Mapping[str, str]) -> None:
        folder = Path(task["folder"])
        read = {role: self._content(source) for role, source in source_folders(task).items()}
        if (folder / RECORD).exists():
            record = records.read_record(folder)
            if record and _is_result(folder, record, task, read):
                return
            problem = records.damage(folder, record, thorough=True) or "What it read has changed"
            print(f"{problem}, so it is made again.", file=sys.stderr, flush=True)
            records.set_aside(folder)
        # An edit to the code behind a dataset renames all that follows it, yet often leaves its contents as they were.
        for other, record in self._neighbours(folder.parent).items():
            if _is_result(other, record, task, read):
                records.carry(other, folder, record | identity(task))
                return
        self._compute(task, code, read)

    def _compute(self, task: Description, code: Mapping[str, str], read: Mapping[str, str]) -> None:
        context = self._context(task)
        attempt = context.folder / ATTEMPT
        with suppress(GmulabError):
            if read_document(attempt)["read"] != read:
                shutil.rmtree(context.folder)  # Its checkpoint is of other data.
        is_resumed = attempt.exists()
        write_document(attempt, {"read": read})
        # A process that is killed cannot say so afterwards.
        write_document(context.folder / FAILURE, {"error": _STOPPED, "log": self._log, "running": True})
        started = time.perf_counter()
        cpu_started = time.process_time()
        result = resolve(task["function"])(context, **(task["arguments"] or task["params"]))
        if isinstance(result, Dataset):
            _save(result, context.folder)
            context.notes["data_digests"] = {name: split.digest for name, split in result.splits.items()}
            result = None
        rows = [_plain(row) for row in result or []]
        record = {
            **identity(task),
            **environment(),
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - started, 3),
            "cpu_seconds": round(time.process_time() - cpu_started, 3),
            "resumed": is_resumed,
            "threads": context.threads,
            "notes": context.notes,
            "rows": [{**context.provenance, **row} for row in rows],
            "read": read,
            "files": records.list_files(context.folder),
            "code": code,
        }
        records.finish(context.folder, record)

    def _context(self, task: Description) -> Context:
        return replace(
            self._machine,
            folder=Path(task["folder"]),
            inputs={role: Path(folder) for role, folder in task["inputs"].items()},
            generated={role: partial(self._generate, source) for role, source in task["generated"].items()},
            notes={},
            provenance={},
        )

    def _generate(self, task: Description) -> Dataset:
        if task["digest"] not in self._latest:
            self._latest = {task["digest"]: resolve(task["function"])(self._context(task), **task["params"])}
        return self._latest[task["digest"]]


def _save(dataset: Dataset, folder: Path) -> None:
    dataset.save(folder)
    # numpy does not notice if the last block of an array fails to be written.
    try:
        Dataset.load(folder)
    except (ValueError, EOFError) as error:
        raise GmulabError(f"a file in {folder} was cut short. Free some space, and run the command again.") from error


def _is_result(folder: Path, record: Record, task: Description, read: Mapping[str, str]) -> bool:
    """Whether `folder` holds the whole result of the same computation on the same contents."""
    same = record.get("computation") == task["computation"] and record["read"] == read
    return same and not records.damage(folder, record, thorough=True)


def _plain(row: Mapping[str, Any]) -> dict[str, Any]:
    """`row` with Python's numbers in place of numpy's and torch's."""
    return {key: value.item() if hasattr(value, "item") else value for key, value in row.items()}
