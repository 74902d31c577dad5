"""Plans carried out in the test's own process, which spares it the start of Snakemake and of each job."""

from contextlib import chdir
from pathlib import Path
from pkgutil import resolve_name

import pytest
from typer.testing import CliRunner

from gmulab.cli import app
from gmulab.config.load import load_config
from gmulab.data.context import Context
from gmulab.engine.job import run_tasks
from gmulab.engine.steps import run_step
from gmulab.studies.plan import Plan


def call_task(task, context):
    """What the function of `task` returns."""
    return resolve_name(task.call["function"])(context, **task.call["options"])


def carry_out(plan, *artifacts):
    """Run the plan's unfinished tasks, gather their metrics and statistics, and draw `artifacts`."""

    def complain(name, error):
        raise error

    left = [task.describe(plan.scale) for task in plan.schedule.tasks.values() if plan.schedule.pending(task)]
    run_tasks(left, Context(Path(), device="cpu"), "", complain)
    for step in plan.steps:
        if step.rule in ("metrics", "statistics") or (step.name in artifacts and step.rule != "page"):
            run_step(step.describe(plan.scale))


def tasks(plan, rule):
    return [task for task in plan.schedule.tasks.values() if task.rule == rule]


def jobs(plan):
    return set(plan.schedule.job_of.values())


def gmulab(*arguments):
    """What the command prints."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def compare_in_process(*arguments):
    """What `gmulab compare` prints."""

    def in_process(work, cores):
        with chdir(work):
            plan = Plan(load_config())
            carry_out(plan, *(artifact.name for artifact in plan.studies["compare"].artifacts))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gmulab.compare.run.run_snakemake", in_process)
        return gmulab("compare", *arguments)
