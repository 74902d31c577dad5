"""Running tasks and steps, and storing their records."""

import importlib
import sys
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset
from gmulab.data.storage import read_document, write_document
from gmulab.engine.code import code_digest
from gmulab.engine.logs import Complain
from gmulab.engine.paths import FAILURE, RECORD
from gmulab.engine.provenance import environment
from gmulab.engine.references import resolve
from gmulab.engine.signature import signature
from gmulab.errors import GmulabError

Description = Mapping[str, Any]
_STOPPED = "it was stopped before it finished, by a signal or by a limit on time or memory"


def run_tasks(job: Description, threads: int, complain: Complain) -> int:
    """Run each unfinished task of `job`, carrying on past failures. Returns how many failed."""
    runner, failures = _Runner(job, threads), 0
    tasks = [task for task in job["tasks"] if not Path(task["folder"], RECORD).exists()]
    _load_code(tasks)
    for task in tasks:
        print(task["name"], file=sys.stderr, flush=True)
        try:
            runner.run(task)
        except Exception as error:
            failures += 1
            write_document(Path(task["folder"], FAILURE), {"error": complain(task["name"], error), "log": job["log"]})
    return failures


def run_step(step: Description) -> None:
    """Write a step's outputs, and then the sidecar that vouches for them, with whatever its function returns."""
    _load_code([step])
    Path(step["sidecar"]).unlink(missing_ok=True)
    made_from = signature(step["folders"], [read_document(Path(file))["signature"] for file in step["earlier"]])
    details = resolve(step["function"])(**step["params"])
    write_document(Path(step["sidecar"]), {"digest": step["digest"], "signature": made_from, **(details or {})})


def _load_code(descriptions: Sequence[Description]) -> None:
    """Import what `descriptions` will call, and only then check it, so that a later edit cannot slip in."""
    if not descriptions:
        return
    for module in dict.fromkeys(module for description in descriptions for module in description["modules"]):
        importlib.import_module(module)
    _load_code([source for description in descriptions for source in description.get("generated", {}).values()])
    for description in descriptions:
        if code_digest(tuple(description["modules"])) != description["code"]:
            name = description["name"]
            raise GmulabError(f"the code behind {name} changed after it was planned. Run Snakemake again.")


class _Runner:
    def __init__(self, job: Description, threads: int) -> None:
        self.job, self.threads = job, threads
        # Neighbours in a pack usually share their data, so the latest is kept.
        self._latest: dict[str, Dataset] = {}

    def run(self, task: Description) -> None:
        function, context = resolve(task["function"]), self._context(task)
        # A process that is killed cannot say so afterwards.
        write_document(context.folder / FAILURE, {"error": _STOPPED, "log": self.job["log"], "running": True})
        started, cpu_started = time.perf_counter(), time.process_time()
        result = function(context, **{**task["params"], **task["locations"]})
        if isinstance(result, Dataset):
            result.save(context.folder)
            context.notes["data_digests"] = {name: split.digest for name, split in result.splits.items()}
            result = None
        rows = [_plain(row) for row in result or []]
        record = {
            **{key: task[key] for key in ("name", "digest", "function", "params", "inputs", "generated")},
            **environment(),
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.perf_counter() - started, 3),
            "cpu_seconds": round(time.process_time() - cpu_started, 3),
            "threads": self.threads,
            "notes": context.notes,
            "rows": [{**context.provenance, **row} for row in rows],
        }
        write_document(context.folder / RECORD, record)
        for leftover in (
            file for name in (FAILURE, "checkpoint-*", ".partial-*") for file in context.folder.glob(name)
        ):
            leftover.unlink(missing_ok=True)

    def _context(self, task: Description) -> Context:
        return Context(
            folder=Path(task["folder"]),
            inputs={name: Path(folder) for name, folder in task["inputs"].items()},
            generated={name: partial(self._generate, source) for name, source in task["generated"].items()},
            mirrors=tuple(Path(mirror).expanduser() for mirror in self.job["mirrors"]),
            downloads=Path(self.job["downloads"]).expanduser(),
            device=self.job["device"],
            threads=self.threads,
            checkpoint_seconds=self.job["checkpoint_seconds"],
        )

    def _generate(self, task: Description) -> Dataset:
        if task["digest"] not in self._latest:
            self._latest = {task["digest"]: resolve(task["function"])(self._context(task), **task["params"])}
        return self._latest[task["digest"]]


def _plain(row: Mapping[str, Any]) -> dict[str, Any]:
    """`row` with Python's numbers in place of numpy's and torch's."""
    return {key: value.item() if hasattr(value, "item") else value for key, value in row.items()}
