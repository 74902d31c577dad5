"""What the Snakefile asks of the plan. docs/architecture.md explains receipts and stamps."""

import os
import re
import shlex
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from gmulab.config.load import load_config, scale_names
from gmulab.config.settings import mirror_folders
from gmulab.data.storage import atomic, write_document, write_text
from gmulab.engine import resources
from gmulab.engine.code import PACKAGE
from gmulab.engine.locks import busy_message, try_lock
from gmulab.engine.packing import Job
from gmulab.engine.paths import state_folder
from gmulab.engine.steps import Step
from gmulab.errors import GmulabError
from gmulab.studies.plan import Plan

# A target's path, or the wildcard by which Snakemake tells a cluster job what to make.
_SCALE_IN_ARGUMENT = re.compile(r"(?:figures/|results/|\.gmulab/|scale=)(\w+)")
_RESOURCES = ("mem_mb", "runtime", "gpu", "gpu_model", "slurm_account", "slurm_partition")


class Wiring:
    """The plans of the configured scale and of any other that the command line's `arguments` name."""

    def __init__(self, overrides: Mapping[str, Any], arguments: Iterable[str], in_conda: bool) -> None:
        self._python = _conda_python() if in_conda else shlex.quote(sys.executable)
        self.on_cluster = resources.on_cluster()
        self.plan = Plan(load_config({"scale": "paper", **overrides} if self.on_cluster else overrides))
        named = set(_SCALE_IN_ARGUMENT.findall(" ".join(arguments))).intersection(scale_names())
        others = {scale: Plan(load_config({**overrides, "scale": scale})) for scale in named - {self.plan.scale}}
        self.plans = {self.plan.scale: self.plan, **others}
        everything: list[Job | Step] = [job for plan in self.plans.values() for job in plan.jobs]
        everything += [step for plan in self.plans.values() for step in plan.steps]
        self._work = {(work.scale, work.rule, work.name): work for work in everything}

    def banner(self) -> str:
        others = [scale for scale in sorted(self.plans) if scale != self.plan.scale]
        return f"Scale: {self.plan.scale}" + (f" (and {', '.join(others)}, for the paths asked for)" if others else "")

    def command(self, rule: str) -> Callable[[Any], str]:
        """The shell words that start a job of `rule`."""
        return lambda wildcards: (
            f"{self._python} -m gmulab.engine {_description(wildcards.scale, rule, wildcards.name)}"
        )

    def synchronise(self) -> None:
        """Make receipts and stamps agree with the results on disk, whatever their timestamps say."""
        self._locks = {scale: try_lock(scale) for scale in self.plans}
        for work in self._work.values():
            if self._locks[work.scale] is None:
                # The Snakemake that has the lock keeps them true, so a dry run beside it leaves them alone.
                continue
            if isinstance(work, Step):
                _mark_if_stale(work)
            elif work.pending:
                Path(work.receipt).unlink(missing_ok=True)
            elif not Path(work.receipt).exists():
                write_text(Path(work.receipt), "")

    def start(self, remote_jobs: bool) -> None:
        """Check that jobs may start, and write the file that tells each what to do."""
        if busy := [scale for scale, lock in self._locks.items() if lock is None]:
            sys.exit(busy_message(busy[0]))
        if remote_jobs and not self.on_cluster:
            sys.exit("To send jobs to a cluster without `--profile slurm`, set GMULAB_CLUSTER=1.")
        for (scale, rule, name), work in self._work.items():
            settings = self.plans[scale].settings
            if isinstance(work, Step):
                content: dict[str, Any] = {"step": work.describe()}
            else:
                gpu = resources.uses_gpu(work, settings)
                content = {
                    "tasks": [task.describe(scale) for task in work.pending],
                    "log": work.log,
                    "mirrors": mirror_folders(settings.mirrors),
                    "downloads": settings.downloads,
                    "device": resources.device(work, settings),
                    "shared_gpus": resources.local_gpus() if gpu and not self.on_cluster else [],
                    "checkpoint_seconds": settings.checkpoint_seconds,
                }
            write_document(_description(scale, rule, name), content)

    def inputs(self, rule: str, ancient: Callable[[str], str]) -> Callable[[Any], list[str]]:
        """The input function of `rule`. What is finished is marked `ancient`, so its timestamp never counts."""

        def inputs(wildcards: Any) -> list[str]:
            work = self._find(rule, wildcards)
            files = [ancient(file) for file in self.outputs(s for s in work.upstream if not s.pending)]
            if not work.pending:
                # Finished work does not wait for inputs that were deleted since.
                return files
            stamps = [work.stamp] if isinstance(work, Step) and Path(work.stamp).exists() else []
            return [*files, *self.outputs(source for source in work.upstream if source.pending), *stamps]

        return inputs

    def threads(self, rule: str) -> Callable[[Any], int]:
        return lambda w: resources.threads(self._find(rule, w), self.plans[w.scale].settings)

    def resources(self, rule: str) -> dict[str, Callable[[Any, int], Any]]:
        def resource(key: str) -> Callable[[Any, int], Any]:
            def value(wildcards: Any, attempt: int) -> Any:
                settings = self.plans[wildcards.scale].settings
                return resources.request(self._find(rule, wildcards), settings, attempt)[key]

            return value

        return {key: resource(key) for key in (_RESOURCES if self.on_cluster else ["gpu"])}

    def caption(self, rule: str) -> Callable[[Any], str]:
        def caption(wildcards: Any) -> str:
            step = self._find(rule, wildcards)
            return f"{step.params['title']}. {step.params['caption']}" if isinstance(step, Step) else ""

        return caption

    def names(self, rule: str) -> str:
        """A pattern that matches the names of the planned steps of `rule`, and nothing if there are none."""
        return "|".join(sorted({re.escape(name) for _, each, name in self._work if each == rule})) or "(?!)"

    def scales(self, rule: str) -> str:
        """Like `names`, for the scales that have such steps."""
        return "|".join(sorted({re.escape(scale) for scale, each, _ in self._work if each == rule})) or "(?!)"

    def outputs(self, works: Iterable[Job | Step]) -> list[str]:
        return [file for work in works for file in ([work.receipt] if isinstance(work, Job) else work.outputs)]

    def receipts(self, *rules: str) -> list[str]:
        return self.outputs(job for job in self.plan.jobs if job.rule in rules)

    def study(self, name: str) -> list[str]:
        return self.outputs([self.plan.metrics[name], self.plan.statistics[name], *self.plan.artifacts[name]])

    def _find(self, rule: str, wildcards: Any) -> Job | Step:
        name = wildcards.name
        if (work := self._work.get((wildcards.scale, rule, name))) is None:
            raise GmulabError(
                f"the plan has no {rule} job {name}. If it was queued, the code or the settings have changed since: "
                "run Snakemake again."
            )
        return work


def _description(scale: str, rule: str, name: str) -> Path:
    return Path(f"{state_folder(scale)}/{rule}/{name}.json")


def _conda_python() -> str:
    """The conda environment has the libraries, and borrows gmulab itself through a link."""
    link = Path(".gmulab/path/gmulab")
    if link.resolve() != PACKAGE:
        with atomic(link) as partial:
            partial.symlink_to(PACKAGE)
    return f"PYTHONPATH={link.parent} python"


def _mark_if_stale(step: Step) -> None:
    if not step.pending:
        Path(step.stamp).unlink(missing_ok=True)
        return
    if existing := [path for path in map(Path, (*step.outputs, step.sidecar)) if path.exists()]:
        # Snakemake passes over a newer input whose checksum it has seen, so the content is new each time.
        write_text(Path(step.stamp), uuid.uuid4().hex)
        before = time.time() - 10
        if all(path.stat().st_mtime > before for path in existing):
            os.utime(existing[-1], (before, before))
