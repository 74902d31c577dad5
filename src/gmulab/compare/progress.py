"""The scores so far and the time left, shown while a comparison runs."""

import sys
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gmulab.compare.scoring import HeldOut
from gmulab.compare.verdicts import TITLES
from gmulab.compare.workspace import SCALE
from gmulab.data.account import printable
from gmulab.engine.estimates import Estimates
from gmulab.engine.records import Record, read_record
from gmulab.engine.task import Task
from gmulab.models.roles import label
from gmulab.runs.status import duration
from gmulab.training.decisions import Decision

SECONDS_BETWEEN_LINES = 5.0
# Calibration changes these metrics, and it waits for every split, so their running means are marked as uncalibrated.
_CALIBRATED = ("accuracy", "log_loss")


class Watcher:
    """Follows the `tasks` that Snakemake carries out in `work`, on `cores` cores."""

    def __init__(self, work: Path, tasks: Sequence[Task], metric: str, cores: int) -> None:
        self._work = work
        self._metric = metric
        self._cores = cores
        self._left = list(tasks)
        self._finished: list[tuple[Task, Record]] = []
        self._scores: defaultdict[str, list[float]] = defaultdict(list)

    def news(self) -> str | None:
        """A line of progress, or None if no model has been tested on a further split since the last call."""
        count = sum(map(len, self._scores.values()))
        records = [(task, read_record(self._work / task.folder(SCALE))) for task in self._left]
        self._left = [task for task, record in records if not record]
        for task, record in records:
            if record:
                self._finished.append((task, record))
                self._note_score(task)
        if count == sum(map(len, self._scores.values())):
            return None
        means = (f"{label(model)} {np.mean(own):.4g} ({len(own)})" for model, own in self._scores.items())
        stage = "before calibration" if self._metric in _CALIBRATED else "so far"
        return f"{TITLES[self._metric]} {stage} (splits done): {', '.join(means)}.{self._time_left()}"

    def _note_score(self, task: Task) -> None:
        model = task.labels.get("tested")
        if model and model != "constant":
            held_out = HeldOut.load(self._work / task.folder(SCALE))
            if len(np.unique(held_out.truth)) > 1:
                self._scores[str(model)].append(Decision().score(self._metric, held_out.truth, held_out.outputs))

    def _time_left(self) -> str:
        """A sentence on the time left. It is empty until a trained network has shown how fast this machine is."""
        trained = [record for task, record in self._finished if task.rule == "train"]
        if not trained and any(task.rule == "train" for task in self._left):
            return ""
        costs = list(map(Estimates(self._finished).cost, self._left))
        if any(record["notes"]["device"] != "cpu" for record in trained):
            seconds = sum(cost.gpu_seconds or cost.cpu_seconds / self._cores for cost in costs)
        else:
            seconds = sum(cost.cpu_seconds for cost in costs) / self._cores
        return " Under a minute left." if seconds < 60 else f" About {duration(seconds)} left."


@contextmanager
def showing(watcher: Watcher) -> Iterator[None]:
    """Print the watcher's news now and then, until the block ends."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(SECONDS_BETWEEN_LINES):
            line = watcher.news()
            if line:
                print(printable(line), file=sys.stderr)

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
