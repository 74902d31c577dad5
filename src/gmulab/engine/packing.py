"""Tasks gathered into the jobs that Snakemake schedules."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from gmulab.engine.paths import RECORD, slug, state_folder
from gmulab.engine.task import Cost, Task


@dataclass(eq=False)
class Job:
    """Tasks of one rule that run in turn in one process, which skips those already finished.

    The only output that Snakemake knows of is a receipt, so it never deletes a result, even when the job fails.
    """

    scale: str
    rule: str
    label: str
    tasks: list[Task] = field(default_factory=list)
    upstream: list["Job"] = field(default_factory=list)

    @cached_property
    def name(self) -> str:
        digest = hashlib.sha256(" ".join(task.path for task in self.tasks).encode()).hexdigest()[:12]
        return f"{slug(self.label)}/{digest}"

    @property
    def receipt(self) -> str:
        return f"{state_folder(self.scale)}/{self.rule}/{self.name}.done"

    @property
    def log(self) -> str:
        return f"logs/{self.scale}/{self.rule}/{self.name}.log"

    @cached_property
    def pending(self) -> list[Task]:
        """The tasks that had no record when this was first asked."""
        return [task for task in self.tasks if not Path(f"{task.folder(self.scale)}/{RECORD}").exists()]

    @cached_property
    def cost(self) -> Cost:
        costs = [task.cost for task in self.tasks]
        gpu_seconds = sum(cost.cpu_seconds if cost.gpu_seconds is None else cost.gpu_seconds for cost in costs)
        return Cost(
            sum(cost.cpu_seconds for cost in costs),
            gpu_seconds if any(cost.gpu_seconds is not None for cost in costs) else None,
            max(cost.memory_mb for cost in costs),
        )


def stored_inputs(task: Task) -> Iterator[Task]:
    """The stored tasks that `task` reads, directly or through data that is generated on demand."""
    for source in task.inputs.values():
        yield from [source] if source.stored else stored_inputs(source)


def with_upstream(tasks: Iterable[Task], scale: str) -> dict[str, Task]:
    """`tasks` and all that they depend on, by folder, each after its inputs."""
    found: dict[str, Task] = {}

    def visit(task: Task) -> None:
        if (folder := task.folder(scale)) not in found:
            for source in stored_inputs(task):
                visit(source)
            found[folder] = task

    for task in tasks:
        visit(task)
    return found


def pack(tasks: Iterable[Task], scale: str) -> dict[str, Job]:
    """The job of each of `tasks` and of all that they depend on, by the task's folder."""
    jobs: dict[tuple[str, str], Job] = {}
    job_of: dict[str, Job] = {}
    for folder, task in with_upstream(tasks, scale).items():
        key = (task.rule, task.pack or folder)
        if key not in jobs:
            jobs[key] = Job(scale, task.rule, task.pack or task.name)
        job = job_of[folder] = jobs[key]
        job.tasks.append(task)
        for source in stored_inputs(task):
            if (other := job_of[source.folder(scale)]) is not job and other not in job.upstream:
                job.upstream.append(other)
    return job_of
