"""How long a task will take, from its planned cost and from how long tasks like it really took."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import replace

from gmulab.engine.records import Record
from gmulab.engine.task import Cost, Task


class Estimates:
    """`finished` has tasks with their records."""

    def __init__(self, finished: Iterable[tuple[Task, Record]]) -> None:
        self._planned: defaultdict[Hashable, float] = defaultdict(float)
        self._taken: defaultdict[Hashable, float] = defaultdict(float)
        for task, record in finished:
            # Only training notes its device, so other work that could have used a GPU tells nothing.
            device = record["notes"].get("device", "cpu" if task.cost.gpu_seconds is None else None)
            # A resumed task's seconds are those of its last attempt alone.
            if device is None or record.get("resumed"):
                continue
            on_gpu = device != "cpu"
            for kind in _kinds(task, on_gpu):
                self._planned[kind] += (task.cost.gpu_seconds or 0) if on_gpu else task.cost.cpu_seconds
                # As in a request to the cluster, n threads count as the square root of n cores.
                self._taken[kind] += record["seconds"] * (1 if on_gpu else math.sqrt(record["threads"]))

    def cost(self, task: Task) -> Cost:
        planned = task.cost
        gpu_seconds = planned.gpu_seconds and planned.gpu_seconds * self._factor(task, on_gpu=True)
        return replace(planned, cpu_seconds=planned.cpu_seconds * self._factor(task, False), gpu_seconds=gpu_seconds)

    def _factor(self, task: Task, on_gpu: bool) -> float:
        known = (kind for kind in _kinds(task, on_gpu) if self._planned[kind] and self._taken[kind])
        return next((self._taken[kind] / self._planned[kind] for kind in known), 1.0)


def _kinds(task: Task, on_gpu: bool) -> list[Hashable]:
    """The groups of tasks that `task` belongs to, the most alike first."""
    family = (on_gpu, task.call["function"], task.name.study)
    return [(*family, task.name.dataset, task.name.model), (*family, task.name.dataset), family]
