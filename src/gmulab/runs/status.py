"""What is done, what failed, what is left, and why a run that was once done is stale."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gmulab.config.overlays import differences
from gmulab.engine.estimates import Estimates
from gmulab.engine.locks import try_lock
from gmulab.engine.paths import FAILURE, RECORD
from gmulab.engine.records import Record, damage, read_record
from gmulab.engine.schedule import Schedule
from gmulab.engine.task import Task
from gmulab.errors import GmulabError
from gmulab.runs.keep import changed_code, settings_of, unplanned
from gmulab.storage import digest_of, read_document

_MOST_NAMED = 4


@dataclass(frozen=True)
class StudyStatus:
    """A study's tasks by state. `failed` holds each one's name, error and log."""

    done: list[Task]
    failed: list[tuple[Task, str, str]]
    to_do: list[Task]

    @property
    def left(self) -> list[Task]:
        return [*self.to_do, *(task for task, _, _ in self.failed)]

    def seconds_left(self, estimates: Estimates) -> tuple[float, float]:
        """For the unfinished tasks: on one CPU core, and with a GPU for all that can use one."""
        costs = [estimates.cost(task) for task in self.left]
        return sum(cost.cpu_seconds for cost in costs), sum(cost.gpu_seconds or cost.cpu_seconds for cost in costs)


def total_left(schedule: Schedule) -> str:
    """The time left for `snakemake all`, without a GPU and with one. A run that studies share counts once."""
    tasks = {folder: task for study in schedule.usual for folder, task in schedule.by_study[study].items()}
    costs = [schedule.estimates.cost(task) for task in tasks.values() if schedule.pending(task)]
    if not costs:
        return "nothing is left to do"
    on_cpu = f"{duration(sum(cost.cpu_seconds for cost in costs))} on one core"
    on_gpu = sum(cost.gpu_seconds or 0 for cost in costs)
    if not on_gpu:
        return on_cpu
    beside = sum(cost.cpu_seconds for cost in costs if cost.gpu_seconds is None)
    return f"{on_cpu}, or {duration(on_gpu)} on one GPU together with {duration(beside)} on one core"


def duration(seconds: float) -> str:
    return f"{seconds / 3600:,.1f} h" if seconds >= 3600 else f"{max(1, round(seconds / 60))} min"


def study_status(schedule: Schedule, study: str) -> StudyStatus:
    status = StudyStatus([], [], [])
    busy = try_lock(schedule.scale) is None
    for folder, task in schedule.by_study[study].items():
        failure = {}
        with suppress(GmulabError):
            failure = read_document(Path(folder, FAILURE)) if schedule.pending(task) else {}
        if failure and not (busy and failure.get("running")):
            status.failed.append((task, failure["error"], failure["log"]))
        else:
            (status.to_do if schedule.pending(task) else status.done).append(task)
    return status


class Reasons:
    """Why tasks are stale, from the results of earlier settings and code that are still on disk."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        # By folder and by settings, since a release may have renamed a task.
        self._earlier: dict[object, list[Record]] = defaultdict(list)
        for folder in unplanned(schedule):
            record = None if folder.parts[1] == "measurements" else read_record(folder)
            if record:
                self._earlier[folder.parent].append(record)
                self._earlier[digest_of(settings_of(record))].append(record)

    def why(self, task: Task) -> str | None:
        """None if `task` is up to date, or was never done."""
        folder = Path(task.folder(self._schedule.scale))
        if not self._schedule.pending(task):
            return None
        if (folder / RECORD).exists():
            return damage(folder, read_record(folder)) or self._inputs(task)
        settings = settings_of(task.describe(self._schedule.scale))
        alike = self._earlier.get(digest_of(settings))
        if alike:
            known = [changed for changed in (changed_code(task, record) for record in alike) if changed is not None]
            if not known:
                return "an earlier release made it"
            fewest = min(known, key=len)
            return f"its code changed: {_some(fewest)}" if fewest else self._inputs(task)
        changes = [list(differences(settings, settings_of(record))) for record in self._earlier.get(folder.parent, [])]
        texts = [f"{key} from {then} to {now}" for key, now, then in min(changes, key=len, default=[])]
        return f"its settings changed: {_some(texts)}" if texts else None

    def _inputs(self, task: Task) -> str:
        for source in task.sources.values():
            reason = self.why(source)
            if reason:
                return f"it reads {source.name}, where {reason} (it is redone only if that gives other contents)"
        return f"the contents of {_some([str(source.name) for source in task.sources.values()])} changed"


def _some(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
