"""What the rules in workflow/ ask of the plan. docs/architecture.md explains descriptions and receipts."""

import atexit
import gc
import json
import logging
import os
import shlex
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, Protocol, TypeVar

from gmulab.engine import pool, resources, spares
from gmulab.engine.locks import busy_message, try_lock
from gmulab.engine.packing import Job
from gmulab.engine.paths import PACKAGE, state_folder
from gmulab.engine.schedule import Schedule
from gmulab.engine.steps import Step
from gmulab.engine.task import Cost
from gmulab.errors import GmulabError, did_you_mean, is_full_disk
from gmulab.storage import FORMAT_VERSION, atomic, full_disk_message, read_document, write_document, write_text

Result = TypeVar("Result")
Wildcards = Mapping[str, str]
Inputs = Callable[[Wildcards], list[str]]
# glibc otherwise hands each large tensor back to the system, and page faults take up to a fifth of a training step.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": 32 << 20, "MALLOC_TRIM_THRESHOLD_": 512 << 20}


class Project(Protocol):
    """config/, with the command line's overrides. `scale` is the one that they choose."""

    scale: str

    def machine(self, scale: str) -> resources.Machine: ...

    def schedule(self, scale: str) -> Schedule: ...


def or_exit(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call `function`, and spare the user Snakemake's traceback if it finds a mistake or a full disk."""
    try:
        return function(*arguments)
    except GmulabError as error:
        sys.exit(str(error))
    except OSError as error:
        if not is_full_disk(error):
            raise
        sys.exit(f"gmulab: {full_disk_message(error)}")


class Flow:
    """A scale is planned when a rule first asks about it. The Snakemake inside a cluster job plans nothing."""

    def __init__(
        self, project: Project, workflow: Any, ancient: Callable[[str], str], say: Callable[[str], None]
    ) -> None:
        # A plan is many objects that all stay, and looking for garbage among them is a tenth of a dry run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        # On a full disk, each line that Snakemake's own log fails to take would print a traceback.
        logging.raiseExceptions = False
        self._project, self._workflow, self._ancient, self._say = project, workflow, ancient, say
        self._schedule, self._step = cache(self._plan), cache(self._find_step)
        self.machine = cache(partial(or_exit, project.machine))
        self._locks: dict[str, object] = {}
        self._jobs: dict[str, Job] = {}
        self._written: set[str] = set()
        self._in_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
        self.python = or_exit(_conda_python) if self._in_conda else shlex.quote(sys.executable)
        # A pool would have Snakemake's libraries, and not the conda environment's.
        self.run_module = f"{self.python} -m" if self._in_conda else f"{self.python} -m gmulab.engine.pooled"

    def start(self) -> None:
        """Check that jobs may start, and set what they inherit."""
        if busy := [scale for scale, lock in self._locks.items() if lock is None]:
            sys.exit(busy_message(busy[0]))
        for name, value in _MALLOC.items():
            os.environ.setdefault(name, str(value))
        if self._workflow.non_local_exec:
            if not resources.on_cluster():
                sys.exit("To send jobs to a cluster without `--profile slurm`, set GMULAB_CLUSTER=1.")
            or_exit(resources.pass_on_slurm_conf)
        if not self._in_conda:
            pool.start()

    def results(self, *rules: str, study: str | None = None) -> Inputs:
        """A target: all that `rules` make at the chosen scale, or only what belongs to `study`."""

        def files(wildcards: Wildcards) -> list[str]:
            schedule = self._schedule(self._project.scale)
            studies = {study} if study else set(schedule.usual)
            tasks = [task for name in schedule.by_study if name in studies for task in schedule.by_study[name].values()]
            jobs = schedule.jobs([task for task in tasks if task.rule in rules])
            steps = [step for step in schedule.steps if step.rule in rules]
            # A step that spans the studies belongs to none of them.
            steps = [
                step
                for step in steps
                if studies.issuperset(step.fields.get("study", studies if study is None else [""]))
            ]
            return [*map(self._receipt, jobs), *(output for step in steps for output in step.outputs)]

        return self._planned(files)

    def tasks(self, pattern: str) -> Callable[[Wildcards], str]:
        """The description of a job, which lists its tasks with their functions, settings and folders."""

        def description(wildcards: Wildcards) -> str:
            path = pattern.format(**wildcards)
            # Spelling out every task would add a fifth to a dry run.
            if (job := self._job(wildcards)) and not (self._workflow.dryrun and Path(path).exists()):
                tasks = (task.describe(job.scale) for task in job.tasks if job.pending and not self._workflow.dryrun)
                self._describe(path, job.scale, lambda: {"cost": astuple(job.cost), "tasks": [*tasks]})
            return self._ancient(path)

        return description

    def settings(self, rule: str, pattern: str) -> Callable[[Wildcards], str]:
        """The description of a step of `rule`. If the plan has none, Snakemake finds this input missing."""

        def description(wildcards: Wildcards) -> str:
            scale, path = wildcards["scale"], pattern.format(**wildcards)
            if (step := self._step(rule, *wildcards.items())) is None:
                names = {step.name for step in self._schedule(scale).steps if step.rule in (rule, "table", "figure")}
                Path(path).unlink(missing_ok=True)
                return path + ("" if Path(path).stem in names else did_you_mean(Path(path).stem, names))
            stale = self._schedule(scale).stale(step)
            if self._describe(path, scale, partial(step.describe, scale)) and stale and self._locks[scale]:
                _make_older([*step.outputs, step.provenance], than=path)
            return path if stale else self._ancient(path)

        return description

    def receipts(self, *sources: str, of: str | None = None) -> Inputs:
        """The receipts of the jobs of the rules `sources` that a job reads, or that a step `of` that rule does."""

        def receipts(wildcards: Wildcards) -> list[str]:
            schedule = self._schedule(wildcards["scale"])
            if of is None and (job := self._job(wildcards)):
                jobs, stale = schedule.upstream(job), job.pending
            elif of and (step := self._step(of, *wildcards.items())):
                jobs, stale = schedule.jobs(step.tasks), schedule.stale(step)
                if of == "run" and jobs[0].pending:
                    jobs = [Job(schedule.scale, [wildcards["study"]], step.tasks)]
            else:
                return []
            return self._counting([self._receipt(job) for job in jobs if job.rule in sources], stale)

        return self._planned(receipts)

    def files(self, rule: str, *patterns: str) -> Inputs:
        """What a step of `rule` reads. Besides its wildcards, `patterns` may name its fields, such as each {study}."""

        def files(wildcards: Wildcards) -> list[str]:
            if (step := self._step(rule, *wildcards.items())) is None:
                return []
            fields = {key: [value] for key, value in wildcards.items()} | dict(step.fields)
            paths = [path for pattern in patterns for path in _expand(pattern, fields)]
            return self._counting(paths, self._schedule(wildcards["scale"]).stale(step))

        return self._planned(files)

    def caption(self, rule: str) -> Callable[[Wildcards], str]:
        def caption(wildcards: Wildcards) -> str:
            step = self._step(rule, *wildcards.items())
            return "{title}. {caption}".format(**step.call["options"]) if step else ""

        return caption

    def setting(self, key: str) -> Callable[[Wildcards], Any]:
        """The config `key` at a job's scale."""
        return lambda wildcards: getattr(self.machine(wildcards["scale"]), key)

    def threads(self, wildcards: Wildcards) -> int:
        return resources.threads(self.machine(wildcards["scale"]))

    def device(self, rule: str) -> Callable[[Wildcards, Any], str]:
        return lambda wildcards, input: resources.device(
            rule, self._cost(wildcards, input), self.machine(wildcards["scale"])
        )

    def resources(self, rule: str) -> dict[str, Callable[..., int | str | None]]:
        def resource(key: str) -> Callable[..., int | str | None]:
            def value(wildcards: Wildcards, input: Any, attempt: int) -> int | str | None:
                cost, machine = self._cost(wildcards, input), self.machine(wildcards["scale"])
                return resources.request(rule, cost, machine, attempt)[key]

            return value

        return {key: resource(key) for key in resources.request(rule, Cost(), resources.Machine(), 1)}

    def _cost(self, wildcards: Wildcards, input: Any) -> Cost:
        return job.cost if (job := self._job(wildcards)) else Cost(*read_document(Path(input.tasks))["cost"])

    def _planned(self, inputs: Inputs) -> Inputs:
        return inputs if self._workflow.is_main_process else lambda wildcards: []

    def _plan(self, scale: str) -> Schedule:
        schedule = or_exit(self._project.schedule, scale)
        self._say(f"Scale: {scale}")
        self._locks[scale] = or_exit(try_lock, scale)
        if self._locks[scale]:
            or_exit(self._restore, scale)
        or_exit(list, map(schedule.pending, schedule.tasks.values()))
        return schedule

    def _restore(self, scale: str) -> None:
        restored = spares.restore(scale)
        if restored:
            self._say(f"Put back {restored} finished results that DVC had removed.")
        # This visits every result, which would slow a dry run.
        if not self._workflow.dryrun:
            spares.refresh(scale)

    def _job(self, wildcards: Wildcards) -> Job | None:
        return self._jobs.get(f"{wildcards['scale']}/{wildcards['job']}")

    def _find_step(self, rule: str, *items: tuple[str, str]) -> Step | None:
        wildcards = dict(items)
        schedule = self._schedule(wildcards["scale"])
        if rule == "run":
            path = "results/runs/{scale}/{study}/{dataset}/{model}/seed{seed}/run.json".format(**wildcards)
            return or_exit(schedule.pointer, path, wildcards["study"])
        name = wildcards.get("name") or wildcards.get("study") or rule
        return next((step for step in schedule.steps if (step.rule, step.name) == (rule, name)), None)

    def _receipt(self, job: Job) -> str:
        """The path of the receipt of `job`, which is first made to agree with the results on disk."""
        receipt = Path(f"{job.stem}.done")
        self._jobs[f"{job.scale}/{receipt.stem}"], is_new = job, str(receipt) not in self._written
        self._written.add(str(receipt))
        if job.pending:
            if is_new and self._locks[job.scale]:
                receipt.unlink(missing_ok=True)
        elif is_new and not receipt.exists():
            or_exit(write_document, receipt, {"results": [task.folder(job.scale) for task in job.tasks]})
        return str(receipt)

    def _counting(self, inputs: list[str], stale: bool) -> list[str]:
        """The inputs of work that is up to date are `ancient`, so that their timestamps never count."""
        return inputs if stale else list(map(self._ancient, inputs))

    def _describe(self, path: str, scale: str, content: Callable[[], Mapping[str, Any]]) -> bool:
        """Write a description, at most once, and say whether it was written now."""
        # A dry run beside a working Snakemake leaves that one's descriptions alone.
        if writes := path not in self._written and bool(self._locks[scale] or not Path(path).exists()):
            # Snakemake passes over a newer input whose checksum it has seen, so the content is new each time.
            document = {"format_version": FORMAT_VERSION, "planned": uuid.uuid4().hex, **content()}
            or_exit(write_text, Path(path), json.dumps(document))
            self._written.add(path)
        return writes


def _expand(pattern: str, fields: Mapping[str, Sequence[str]]) -> list[str]:
    keys = [part.partition("}")[0] for part in pattern.split("{")[1:]]
    choices = product(*(fields.get(key, ()) for key in keys))
    return [pattern.format(**dict(zip(keys, values, strict=True))) for values in choices]


def _make_older(outputs: Iterable[str], than: str) -> None:
    """Snakemake redoes a step whose description is newer than an output, which a fast clock can have prevented."""
    moment = Path(than).stat().st_mtime
    for path in map(Path, outputs):
        if path.exists() and path.stat().st_mtime >= moment:
            os.utime(path, (moment - 10, moment - 10))


def _conda_python() -> str:
    """The conda environment has the libraries, and borrows gmulab itself through a link."""
    link = Path(state_folder("path"), "gmulab")
    if link.resolve() != PACKAGE:
        with atomic(link) as temporary:
            temporary.symlink_to(PACKAGE)
    return f"PYTHONPATH={link.parent} python"
