"""Running tasks and steps, and storing their records."""

import sys
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from gmulab.context import Context
from gmulab.data.dataset import Dataset
from gmulab.errors import GmulabError
from gmulab.jobs.logs import Complain
from gmulab.jobs.provenance import environment
from gmulab.plan.code import code_digest
from gmulab.plan.layout import FAILURE, RECORD
from gmulab.references import resolve
from gmulab.storage import write_document

Description = Mapping[str, Any]


def run_tasks(job: Description, threads: int, complain: Complain) -> int:
    """Run each unfinished task of `job`, carrying on past failures. Returns how many failed."""
    runner, failures = _Runner(job, threads), 0
    tasks = [task for task in job["tasks"] if not Path(task["folder"], RECORD).exists()]
    for task in tasks:
        _check_code(task)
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
    _check_code(step)
    Path(step["sidecar"]).unlink(missing_ok=True)
    details = resolve(step["function"])(**step["params"])
    write_document(Path(step["sidecar"]), {"digest": step["digest"], **(details or {})})


def _check_code(description: Description) -> None:
    if code_digest(tuple(description["modules"])) != description["code"]:
        raise GmulabError(f"the code behind {description['name']} changed after it was planned. Run Snakemake again.")
    for source in description.get("generated", {}).values():
        _check_code(source)


class _Runner:
    def __init__(self, job: Description, threads: int) -> None:
        self.job, self.threads = job, threads
        # Neighbours in a pack usually share their data, so the latest is kept.
        self._latest: dict[str, Dataset] = {}

    def run(self, task: Description) -> None:
        function, context = resolve(task["function"]), self._context(task)
        context.folder.mkdir(parents=True, exist_ok=True)
        (context.folder / FAILURE).unlink(missing_ok=True)
        started, cpu_started = time.perf_counter(), time.process_time()
        result = function(context, **task["params"])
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
        for leftover in (*context.folder.glob("checkpoint-*"), *context.folder.glob(".partial-*")):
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
