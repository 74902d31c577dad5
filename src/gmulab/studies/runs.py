"""The two tasks that most studies are made of."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from gmulab.engine.task import Cost, Task
from gmulab.training.settings import Selection, Training

# Round figures for estimates only: (multiply-adds a second, seconds of overhead a step).
_CPU_CORE = (2.5e10, 1e-3)
_GPU = (1.5e12, 6e-3)


@dataclass(frozen=True)
class Workload:
    """Roughly how large one pass over the data is: its rows, one row's size, and the network's multiply-adds a row."""

    rows: int
    row_bytes: int
    multiply_adds: float

    def cost(self, passes: float, batch_size: int) -> Cost:
        """The cost of that many forward passes. An epoch of training counts as three."""
        work, steps = passes * self.rows * self.multiply_adds, passes * math.ceil(self.rows / batch_size) / 3
        cpu, gpu = (0.1 + work / speed + steps * overhead for speed, overhead in (_CPU_CORE, _GPU))
        # The libraries, two copies of the data, and activations at about a byte per twenty multiply-adds.
        megabytes = 3000 + (2 * self.rows * self.row_bytes + batch_size * self.multiply_adds / 20) / 1e6
        return Cost(cpu, gpu, math.ceil(megabytes))


def train(
    name: str,
    data: Task,
    model: Mapping[str, Any],
    training: Training,
    seed: int,
    workload: Workload,
    *,
    hooks: Mapping[str, Mapping[str, Any]] | None = None,
    pack: str | None = None,
) -> Task:
    """Train `model`, from `gmulab.models.specification`, on `data`. Runs that share `seed` see the same batches."""
    epochs = training.epochs * (len(training.search) or 1)
    if training.search and training.search_epochs:
        epochs = training.epochs + training.search_epochs * len(training.search)
    params = {"model": model, "training": _as_json(training), "seed": seed, "hooks": hooks or {}}
    cost = workload.cost(3 * epochs, training.batch_size)
    return Task("train", name, "gmulab.training.train:train", params, {"data": data}, cost=cost, pack=pack)


def evaluate(
    run: Task,
    data: Task,
    labels: Mapping[str, str | int | float],
    workload: Workload,
    *,
    splits: Mapping[str, str],
    metrics: Sequence[str] = ("accuracy",),
    selection: Selection = "last_epoch",
    parameters: bool = False,
    pack: str | None = None,
) -> Task:
    """Score `run` on `data`, where `splits` maps each setting to a split. It is packed as `run` is by default."""
    return Task(
        "evaluate",
        run.name,
        "gmulab.training.evaluate:evaluate",
        {"splits": splits, "metrics": metrics, "selection": selection, "parameters": parameters},
        {"run": run, "data": data},
        labels=labels,
        cost=workload.cost(2 * len(splits), 100),
        pack=pack or run.pack or run.name,
    )


@cache
def _as_json(training: Training) -> dict[str, Any]:
    return training.model_dump(mode="json")
