"""A scale's tasks and steps, set against the results on disk: which are left to do, and in which jobs."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path

from gmulab.engine.calls import plain_call
from gmulab.engine.estimates import Estimates
from gmulab.engine.packing import Job, grouped, kind_of, pack, total_cost
from gmulab.engine.paths import AREAS, RECORD
from gmulab.engine.records import Record, whole_record
from gmulab.engine.resources import on_cluster
from gmulab.engine.steps import Step, expected_provenance, point_at
from gmulab.engine.task import Task, with_upstream
from gmulab.errors import GmulabError, did_you_mean
from gmulab.storage import file_hash, read_document


class Schedule:
    """`roots` has the tasks that each study reads, and `pack_seconds` how long its packs may be.

    `snakemake all` runs the `usual` studies. The disk is read once, so an instance describes one moment.
    """

    def __init__(
        self,
        scale: str,
        roots: Mapping[str, Sequence[Task]],
        pack_seconds: Mapping[str, float],
        steps: Sequence[Step],
        usual: Collection[str],
    ) -> None:
        self.scale = scale
        self.steps = steps
        self.usual = usual
        self._pack_seconds = pack_seconds
        self.by_study = {study: with_upstream(tasks, scale) for study, tasks in roots.items()}
        self.tasks = with_upstream((task for tasks in roots.values() for task in tasks), scale)
        self._maker = {output: step for step in steps for output in (*step.outputs, step.provenance)}
        self.record = cache(_usable_record)
        self.pending = cache(self._check_task)
        self.stale = cache(self._check_step)
        self.pointer = cache(self._find_pointer)
        self._hashed = cache(file_hash)

    def _check_task(self, task: Task) -> bool:
        """Whether `task` is unfinished or damaged, or what it read has changed or is about to."""
        record = self.record(task.folder(self.scale))
        return record is None or any(
            self.pending(source) or self._content(source) != record["read"].get(role)
            for role, source in task.sources.items()
            if not self.deleted(source)
        )

    def deleted(self, task: Task) -> bool:
        """Whether `task` is a dataset that is not there. Finished work does not wait for one to be made again."""
        folder = task.folder(self.scale)
        return AREAS[task.rule] == "data" and not self.record(folder) and not Path(folder, RECORD).exists()

    def outdated(self, file: str) -> bool:
        """Whether a step is about to write `file`."""
        return file in self._maker and self.stale(self._maker[file])

    def _content(self, task: Task) -> str | None:
        return (self.record(task.folder(self.scale)) or {}).get("content")

    def _check_step(self, step: Step) -> bool:
        if any(map(self.pending, step.tasks)) or any(map(self.outdated, step.files)):
            return True
        try:
            saved = read_document(Path(step.provenance))
            return not expected_provenance(step.describe(self.scale), self._hashed).items() <= saved.items()
        except (GmulabError, OSError):
            return True

    @cached_property
    def job_of(self) -> dict[str, Job]:
        """The job of each task, by its folder. Finished tasks are packed apart, so a dry run shows only real work."""

        def studies(task: Task) -> tuple[str, ...]:
            folder = task.folder(self.scale)
            return tuple(study for study, tasks in self.by_study.items() if folder in tasks)

        followers = grouped((task for task in self.tasks.values() if self._follows(task, studies)), self._run_of)
        following = {task for tasks in followers.values() for task in tasks}
        leaders = (task for task in self.tasks.values() if task not in following)
        jobs = []
        for tasks in grouped(leaders, lambda t: (self.pending(t), studies(t), kind_of(t))).values():
            needing = studies(tasks[0])
            for leading in pack(tasks, min(self._pack_seconds[study] for study in needing)):
                packed = [each for task in leading for each in (task, *followers.get(task.folder(self.scale), ()))]
                jobs.append(self._job(needing, packed))
        return {task.folder(self.scale): job for job in jobs for task in job.tasks}

    def _job(self, studies: Sequence[str], tasks: Sequence[Task]) -> Job:
        is_pending = self.pending(tasks[0])
        # Locally the cost chooses the device, which must not change when an interrupted command is resumed.
        is_corrected = is_pending and on_cluster()
        costs = [self.estimates.cost(task) if is_corrected else task.cost for task in tasks]
        return Job(self.scale, studies, tasks, total_cost(costs), is_pending)

    def _follows(self, task: Task, studies: Callable[[Task], Hashable]) -> bool:
        """Whether `task` scores a run that is still to be made, and can do so in the run's own job."""
        run = task.sources.get("run")
        if task.rule != "evaluate" or run is None or run.rule not in ("train", "measure") or not self.pending(run):
            return False
        data = [source for source in task.sources.values() if source is not run]
        # A download that only the scores need must not hold the run up if it fails.
        extra = (source for name, source in task.datasets.items() if name not in run.datasets)
        return (
            all(AREAS[source.rule] == "data" for source in data)
            and not any(source.downloads and self.pending(source) for source in extra)
            and (task.cost.gpu_seconds is None) == (run.cost.gpu_seconds is None)
            and studies(task) == studies(run)
        )

    def _run_of(self, task: Task) -> str:
        return task.sources["run"].folder(self.scale)

    @cached_property
    def estimates(self) -> Estimates:
        records = ((task, self.record(folder)) for folder, task in self.tasks.items())
        return Estimates((task, record) for task, record in records if record)

    def jobs(self, tasks: Sequence[Task]) -> list[Job]:
        return list(dict.fromkeys(self.job_of[task.folder(self.scale)] for task in tasks))

    def upstream(self, work: Job | Step) -> list[Job]:
        """The jobs whose results a job or a step reads."""
        if isinstance(work, Job):
            sources = (source for task in work.tasks for source in task.sources.values())
            own = {task.folder(self.scale) for task in work.tasks}
            others = (source for source in sources if source.folder(self.scale) not in own)
            return self.jobs([source for source in others if work.pending or not self.deleted(source)])
        if work.rule == "run" and self.pending(work.tasks[0]):
            # A run that is asked for by its path is trained without the rest of its pack.
            return [self._job(work.fields["study"], work.tasks)]
        return self.jobs(work.tasks)

    def _find_pointer(self, path: str, study: str) -> Step:
        """The step that writes `path`, the run.json of one of the runs of `study`."""
        if study not in self.by_study:
            raise GmulabError(f'{path}: no study "{study}" is planned{did_you_mean(study, self.by_study)}')
        runs = [task for task in self.by_study[study].values() if task.rule == "train" and "selection" in task.labels]
        named = grouped(runs, lambda run: f"results/runs/{self.scale}/{run.name._replace(study=study)}/run.json")
        found = named.get(path, [])
        if len(found) != 1:
            problem = "could be several runs" if found else f"is not a run{did_you_mean(path, map(str, named))}"
            raise GmulabError(f"{path} {problem}")
        call = plain_call(point_at, folder=found[0].folder(self.scale), labels=found[0].labels, out=path)
        return Step("run", path, call, [], path, tasks=found, fields={"study": [study]})


def _usable_record(folder: str) -> Record | None:
    """The first release stored no `content`, so its results count only once `gmulab keep` has checked them."""
    record = whole_record(folder)
    return record if record and "content" in record else None
