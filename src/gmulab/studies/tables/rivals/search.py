"""Random search within a budget of CPU time, which is the same for every model."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

import numpy as np

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.engine.calls import Call
from gmulab.references import resolve
from gmulab.seeds import derive_seed
from gmulab.training.metrics import score

# For boosted trees.
MOST_ROUNDS = 5000
ROUNDS_OF_PATIENCE = 50
Value = TypeVar("Value")
# From rows (n, d) to probabilities (n, classes).
Predictor = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Problem:
    """All that a model may learn from. The test rows are not here."""

    train: Split
    validation: Split
    classes: int
    threads: int

    @classmethod
    def of(cls, data: Dataset, threads: int) -> "Problem":
        splits = data.with_validation().splits
        return cls(splits["train"], splits["validation"], data.classes, threads)


class Trial:
    """One attempt at fitting a model, with one choice of its settings.

    The first trial uses each setting's default, and later trials draw the settings at random. `chosen` keeps the
    values.
    """

    def __init__(self, number: int, seed: int, deadline: float) -> None:
        self.first = number == 0
        self.seed = derive_seed(seed, "trial", number) % 2**31
        self.chosen: dict[str, Any] = {}
        self._deadline = deadline
        self._random = np.random.default_rng(self.seed)

    def out_of_time(self) -> bool:
        return time.process_time() >= self._deadline

    def choice(self, name: str, default: Value, *others: Value) -> Value:
        self.chosen[name] = default if self.first else (default, *others)[self._random.integers(1 + len(others))]
        return self.chosen[name]

    def log_uniform(self, name: str, default: float, low: float, high: float) -> float:
        self.chosen[name] = default if self.first else math.exp(self._random.uniform(math.log(low), math.log(high)))
        return self.chosen[name]


def tune(context: Context, *, fitting: Call, seconds: float, seed: int) -> list[dict[str, Any]]:
    """Run trials of `fitting(problem, trial, notes)` for `seconds` of CPU time, and score the best on the test rows.

    The best trial has the highest balanced accuracy on the validation rows. A trial that runs out of time still
    competes, with the model that it has fitted so far.
    """
    data = context.dataset()
    fit = resolve(fitting["function"])
    problem = Problem.of(data, context.threads)
    started = time.process_time()
    best = -math.inf
    for number in count():
        trial = Trial(number, seed, started + seconds)
        predictor = fit(problem, trial, context.notes, **fitting["options"])
        value = score("balanced_accuracy", problem.validation.y, predictor(problem.validation.x))
        if value > best:
            best = value
            winner = predictor
            context.notes["settings"] = trial.chosen
        if trial.out_of_time():
            break
    spent = time.process_time() - started
    return scores(data.splits["test"].y, winner(data.splits["test"].x), trials=number + 1, cpu_seconds=spent)


def scores(truth: np.ndarray, probabilities: np.ndarray, **more: float) -> list[dict[str, Any]]:
    values = {name: score(name, truth, probabilities) for name in ("balanced_accuracy", "accuracy")}
    return [{"metric": name, "value": value} for name, value in (values | more).items()]
