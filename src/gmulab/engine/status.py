"""What is done, what failed, what is left, and what no plan refers to any more."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gmulab.config.load import load_config, scale_names
from gmulab.data.storage import read_document
from gmulab.engine.locks import try_lock
from gmulab.engine.packing import with_upstream
from gmulab.engine.paths import AREAS, FAILURE, RECORD
from gmulab.engine.task import Task
from gmulab.studies.plan import Plan

_DIGEST = re.compile(r"[0-9a-f]{12}")


@dataclass(frozen=True)
class StudyStatus:
    """A study's tasks by state. `failed` holds each one's name, error and log."""

    done: list[Task]
    failed: list[tuple[Task, str, str]]
    to_do: list[Task]

    def seconds_left(self) -> tuple[float, float]:
        """Estimates for the unfinished tasks: on one CPU core, and with a GPU for all that can use one."""
        costs = [task.cost for task in (*self.to_do, *(task for task, _, _ in self.failed))]
        return sum(cost.cpu_seconds for cost in costs), sum(cost.gpu_seconds or cost.cpu_seconds for cost in costs)


def duration(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} h" if seconds >= 3600 else f"{max(1, round(seconds / 60))} min"


def study_status(plan: Plan, study: str) -> StudyStatus:
    status, busy = StudyStatus([], [], []), try_lock(plan.scale) is None
    for folder, task in with_upstream(plan.roots(study), plan.scale).items():
        if Path(folder, RECORD).exists():
            status.done.append(task)
        elif (failure := _failure(folder)) and not (busy and failure.get("running")):
            status.failed.append((task, failure["error"], failure["log"]))
        else:
            status.to_do.append(task)
    return status


def _failure(folder: str) -> dict[str, Any] | None:
    return read_document(Path(folder, FAILURE)) if Path(folder, FAILURE).exists() else None


def scales_with_results() -> list[str]:
    return [scale for scale in scale_names() if any(Path("results", area, scale).is_dir() for area in AREAS.values())]


def unplanned_folders(scale: str) -> list[Path]:
    """The task folders of `scale` that config/ no longer leads to, whatever `only` and `exclude` say."""
    config = load_config({"scale": scale, "exclude": []})
    usual = Plan(load_config({"scale": scale, "exclude": [], "only": []}))
    planned = {Path(folder) for plan in (usual, Plan(config)) for folder in plan.job_of}
    kept = planned.union(*(folder.parents for folder in planned))
    areas = sorted({Path("results", area, scale) for area in AREAS.values()})
    return [folder for area in areas for folder in _task_folders(area) if folder not in kept]


def _task_folders(area: Path) -> Iterator[Path]:
    for parent, children, files in os.walk(area):
        if _DIGEST.fullmatch(Path(parent).name) and (files or not children):
            children.clear()
            yield Path(parent)
