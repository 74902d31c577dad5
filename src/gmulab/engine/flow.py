"""What the rules in workflow/ ask of the plan. docs/architecture.md explains descriptions and receipts."""

import json
import logging
import os
import shlex
import sys
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple
from functools import cache, partial
from pathlib import Path
from typing import Any, Protocol

from snakemake.io import ancient, expand
from snakemake.logging import logger

from gmulab.engine import pool, resources, spares
from gmulab.engine.locks import busy_message, try_lock
from gmulab.engine.logs import or_exit
from gmulab.engine.packing import Job
from gmulab.engine.paths import PACKAGE, state_folder
from gmulab.engine.resources import Machine
from gmulab.engine.schedule import Schedule
from gmulab.engine.steps import Step
from gmulab.engine.task import Cost
from gmulab.errors import did_you_mean
from gmulab.storage import FORMAT_VERSION, atomic, read_document, write_document, write_text

Wildcards = Mapping[str, str]
Inputs = Callable[[Wildcards], list[str]]
# glibc otherwise hands each large tensor back to the system, and page faults take up to a fifth of a training step.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": 32 << 20, "MALLOC_TRIM_THRESHOLD_": 512 << 20}


class Project(Protocol):
    """config/, with the command line's overrides. `scale` is the one that they choose."""

    scale: str

    def machine(self, scale: str) -> Machine: ...

    def schedule(self, scale: str) -> Schedule: ...


class Flow:
    """A scale is planned when a rule first asks about it. The Snakemake inside a cluster job plans nothing."""

    def __init__(self, project: Project, workflow: Any) -> None:
        resources.collect_garbage_rarely()
        # On a full disk, each line that Snakemake's own log fails to take would print a traceback.
        logging.raiseExceptions = False
        self._project = project
        self._workflow = workflow
        self._schedule = cache(partial(or_exit, self._plan))
        self._locks: dict[str, object] = {}
        self._jobs: dict[str, Job] = {}
        self._written: set[str] = set()
        self._in_conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
        self.python = or_exit(_conda_python) if self._in_conda else shlex.quote(sys.executable)

    def start(self) -> None:
        """Check that jobs may start, and set what they inherit."""
        for scale, lock in self._locks.items():
            if lock is None:
                sys.exit(busy_message(scale))
        for name, value in _MALLOC.items():
            os.environ.setdefault(name, str(value))
        if self._workflow.non_local_exec:
            if not resources.on_cluster():
                sys.exit("To send jobs to a cluster without `--profile slurm`, set GMULAB_CLUSTER=1.")
            or_exit(resources.pass_on_slurm_conf)
        # A pool would have Snakemake's libraries, and not the conda environment's.
        if not self._in_conda:
            pool.start()

    def results(self, *rules: str, study: str | None = None) -> Inputs:
        """A target: all that `rules` make at the chosen scale, or only what belongs to `study`."""

        def files(wildcards: Wildcards) -> list[str]:
            schedule = self._schedule(self._project.scale)
            if study and study not in schedule.by_study:
                sys.exit(f'gmulab: the study "{study}" is not among the chosen ones. Add `--config only={study}`.')
            studies = [study] if study else schedule.usual
            tasks = [task for name in studies for task in schedule.by_study[name].values() if task.rule in rules]
            paths = [self._receipt(job) for job in schedule.jobs(tasks)]
            for step in schedule.steps:
                # A step that spans the studies belongs to none of them.
                is_wanted = set(step.fields["study"]) <= set(studies) if "study" in step.fields else study is None
                if step.rule in rules and is_wanted:
                    paths += step.outputs
            return paths

        return self._when_planning(files)

    def tasks(self, pattern: str) -> Callable[[Wildcards], str]:
        """The description of a job, which lists its tasks with their functions, settings and folders."""

        def description(wildcards: Wildcards) -> str:
            path = pattern.format(**wildcards)
            job = self._job(wildcards)
            # Spelling out every task would add a fifth to a dry run.
            is_dry = self._workflow.dryrun
            if job and self._may_describe(path, job.scale) and not (is_dry and Path(path).exists()):
                tasks = [task.describe(job.scale) for task in job.tasks if job.pending and not is_dry]
                self._describe(path, {"cost": astuple(job.cost), "tasks": tasks})
            return ancient(path)

        return description

    def settings(self, rule: str, pattern: str) -> Callable[[Wildcards], str]:
        """The description of a step of `rule`. If the plan has none, Snakemake finds this input missing."""

        def description(wildcards: Wildcards) -> str:
            schedule = self._schedule(wildcards["scale"])
            path = pattern.format(**wildcards)
            step = self._step(rule, wildcards)
            if step is None:
                names = {step.name for step in schedule.steps if step.rule in (rule, "table", "figure")}
                Path(path).unlink(missing_ok=True)
                return path + ("" if Path(path).stem in names else did_you_mean(Path(path).stem, names))
            if self._may_describe(path, schedule.scale):
                self._describe(path, step.describe(schedule.scale))
                if schedule.stale(step) and self._locks[schedule.scale]:
                    _make_older([*step.outputs, step.provenance], than=path)
            return path if schedule.stale(step) else ancient(path)

        return description

    def receipts(self, *sources: str, of: str | None = None) -> Inputs:
        """The receipts of the jobs of the rules `sources` that a job reads, or that a step `of` that rule does."""

        def receipts(wildcards: Wildcards) -> list[str]:
            schedule = self._schedule(wildcards["scale"])
            work = self._step(of, wildcards) if of else self._job(wildcards)
            if work is None:
                return []
            paths = [self._receipt(job) for job in schedule.upstream(work) if job.rule in sources]
            is_stale = work.pending if isinstance(work, Job) else schedule.stale(work)
            # The timestamps of finished work must never count.
            return paths if is_stale else ancient(paths)

        return self._when_planning(receipts)

    def files(self, rule: str, *patterns: str) -> Inputs:
        """What a step of `rule` reads. Besides its wildcards, `patterns` may name its fields, such as each {study}."""

        def files(wildcards: Wildcards) -> list[str]:
            step = self._step(rule, wildcards)
            if step is None:
                return []
            # A table has either a {study} or an {overall} file, and reads nothing for the other.
            paths = expand(patterns, **{"study": [], "overall": [], **wildcards, **step.fields})
            return paths if self._schedule(wildcards["scale"]).stale(step) else ancient(paths)

        return self._when_planning(files)

    def caption(self, rule: str) -> Callable[[Wildcards], str]:
        def caption(wildcards: Wildcards) -> str:
            step = self._step(rule, wildcards)
            return "{title}. {caption}".format(**step.call["options"]) if step else ""

        return caption

    def setting(self, key: str) -> Callable[[Wildcards], Any]:
        """The config `key` at a job's scale."""
        return lambda wildcards: getattr(self._machine(wildcards), key)

    def threads(self, wildcards: Wildcards) -> int:
        machine = self._machine(wildcards)
        return machine.cluster.threads if resources.on_cluster() else machine.threads

    def device(self, rule: str) -> Callable[[Wildcards, Any], str]:
        return lambda wildcards, input: resources.device(rule, self._cost(wildcards, input), self._machine(wildcards))

    def resources(self, rule: str) -> dict[str, Callable[..., int | str | None]]:
        def value(key: str, wildcards: Wildcards, input: Any, attempt: int) -> int | str | None:
            return resources.request(rule, self._cost(wildcards, input), self._machine(wildcards), attempt)[key]

        return {key: partial(value, key) for key in resources.request(rule, Cost(), Machine(), 1)}

    def _machine(self, wildcards: Wildcards) -> Machine:
        return or_exit(self._project.machine, wildcards["scale"])

    def _cost(self, wildcards: Wildcards, input: Any) -> Cost:
        job = self._job(wildcards)
        return job.cost if job else Cost(*read_document(Path(input.tasks))["cost"])

    def _when_planning(self, inputs: Inputs) -> Inputs:
        return inputs if self._workflow.is_main_process else lambda wildcards: []

    def _plan(self, scale: str) -> Schedule:
        schedule = self._project.schedule(scale)
        logger.info(f"Scale: {scale}")
        self._locks[scale] = try_lock(scale)
        if self._locks[scale]:
            restored = spares.restore(scale)
            if restored:
                logger.info(f"Put back {restored} finished results that DVC had removed.")
            # This visits every result, which would slow a dry run.
            if not self._workflow.dryrun:
                spares.refresh(scale)
        # Read every record now, so that one from a later release gets a plain message and not Snakemake's traceback.
        for task in schedule.tasks.values():
            schedule.pending(task)
        return schedule

    def _job(self, wildcards: Wildcards) -> Job | None:
        return self._jobs.get(f"{wildcards['scale']}/{wildcards['job']}")

    def _step(self, rule: str, wildcards: Wildcards) -> Step | None:
        schedule = self._schedule(wildcards["scale"])
        if rule == "run":
            path = "results/runs/{scale}/{study}/{dataset}/{model}/seed{seed}/run.json".format(**wildcards)
            return or_exit(schedule.pointer, path, wildcards["study"])
        name = wildcards.get("name") or wildcards.get("study") or rule
        return next((step for step in schedule.steps if step.rule == rule and step.name == name), None)

    def _receipt(self, job: Job) -> str:
        """The path of the receipt of `job`, which is first made to agree with the results on disk."""
        receipt = Path(f"{job.stem}.done")
        self._jobs[f"{job.scale}/{receipt.stem}"] = job
        if str(receipt) not in self._written:
            self._written.add(str(receipt))
            if job.pending and self._locks[job.scale]:
                receipt.unlink(missing_ok=True)
            elif not job.pending and not receipt.exists():
                or_exit(write_document, receipt, {"results": [task.folder(job.scale) for task in job.tasks]})
        return str(receipt)

    def _may_describe(self, path: str, scale: str) -> bool:
        """A description is written once, and a dry run beside a working Snakemake leaves that one's alone."""
        return path not in self._written and bool(self._locks[scale] or not Path(path).exists())

    def _describe(self, path: str, content: Mapping[str, Any]) -> None:
        # Snakemake passes over a newer input whose checksum it has seen, so the content is new each time.
        document = {"format_version": FORMAT_VERSION, "planned": uuid.uuid4().hex, **content}
        or_exit(write_text, Path(path), json.dumps(document))
        self._written.add(path)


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
