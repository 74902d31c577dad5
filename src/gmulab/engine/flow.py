"""What the rules in workflow/ ask of the plan. docs/architecture.md explains descriptions and receipts."""

import logging
import os
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import astuple
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from gmulab.storage import atomic, read_document, write_document

if TYPE_CHECKING:
    from gmulab.studies.plan import Project

Wildcards = Mapping[str, str]
Inputs = Callable[[Wildcards], list[str]]
# glibc otherwise hands each large tensor back to the system, and page faults take up to a fifth of a training step.
_MALLOC = {"MALLOC_MMAP_THRESHOLD_": 32 << 20, "MALLOC_TRIM_THRESHOLD_": 512 << 20}


class Flow:
    """A scale is planned when a rule first asks about it. The Snakemake inside a cluster job plans nothing."""

    def __init__(self, project: "Project", workflow: Any) -> None:
        resources.collect_garbage_rarely()
        # On a full disk, each line that Snakemake's own log fails to take would print a traceback.
        logging.raiseExceptions = False
        self._project = project
        self._workflow = workflow
        self._schedule = cache(partial(or_exit, self._plan))
        self._locks: dict[str, object] = {}
        self._jobs: dict[str, Job] = {}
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

    def settings(self, rule: str, pattern: str) -> Callable[[Wildcards], str]:
        """The description of a step of `rule`. If the plan has none, Snakemake finds this input missing."""

        def description(wildcards: Wildcards) -> str:
            schedule = self._schedule(wildcards["scale"])
            path = Path(pattern.format(**wildcards))
            step = self._step(rule, wildcards)
            if step is None:
                names = {step.name for step in schedule.steps if step.rule in (rule, "table", "figure")}
                path.unlink(missing_ok=True)
                return str(path) + ("" if path.stem in names else did_you_mean(path.stem, names))
            self._describe(path, schedule.scale, step.describe(schedule.scale))
            if schedule.stale(step):
                self._redo(*step.outputs, step.provenance)
            return ancient(str(path))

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
        """The path of the receipt of `job`. When it is first asked for, the job is made ready to run."""
        receipt = Path(f"{job.stem}.done")
        key = f"{job.scale}/{receipt.stem}"
        if key not in self._jobs:
            self._jobs[key] = job
            # Spelling out every task would add a fifth to a dry run.
            tasks = [task.describe(job.scale) for task in job.tasks if job.pending and not self._workflow.dryrun]
            self._describe(receipt.with_suffix(".json"), job.scale, {"cost": astuple(job.cost), "tasks": tasks})
            if job.pending and receipt.exists():
                self._redo(str(receipt))
            elif not job.pending and not receipt.exists():
                or_exit(write_document, receipt, {"results": [task.folder(job.scale) for task in job.tasks]})
        return str(receipt)

    def _describe(self, path: Path, scale: str, content: Mapping[str, Any]) -> None:
        # Only the Snakemake that will run a job may replace its description.
        if not path.exists() or (self._locks[scale] and not self._workflow.dryrun):
            # The paper scale has 35 MB of descriptions, and indenting them takes four times as long.
            or_exit(partial(write_document, indent=None), path, content)

    def _redo(self, *outputs: str) -> None:
        """Have Snakemake make `outputs` again whatever their timestamps, as its option --forcerun does."""
        self._workflow.dag.forcefiles.update(outputs)


def _conda_python() -> str:
    """The conda environment has the libraries, and borrows gmulab itself through a link."""
    link = Path(state_folder("path"), "gmulab")
    if link.resolve() != PACKAGE:
        with atomic(link) as temporary:
            temporary.symlink_to(PACKAGE)
    return f"PYTHONPATH={link.parent} python"
