"""What really runs in each kind of task of the smoke scale, against what its digest covers."""

import importlib
import inspect
import sys
from pathlib import Path

from gmulab.config.load import load_config
from gmulab.data.context import Context
from gmulab.engine.code import PLUMBING
from gmulab.engine.job import run_tasks
from gmulab.engine.paths import PACKAGE
from gmulab.engine.task import with_upstream
from gmulab.studies.plan import Plan

# The last names the processor, for the record.
EXEMPT = ("gmulab.engine", *PLUMBING, "gmulab.hardware")


def covered(task):
    """The modules of `task`, of the data that it generates, and of the networks that it loads."""
    inputs = [source for source in task.inputs.values() if not source.stored or "selection" in source.labels]
    return frozenset(task.code.modules).union(*map(covered, inputs))


def modules_run(task):
    def complain(name, error):
        raise error

    called = set()
    sys.setprofile(lambda frame, event, _: called.add(frame.f_code))
    try:
        run_tasks([task.describe("smoke")], Context(Path(), device="cpu"), "", complain)
    finally:
        sys.setprofile(None)
    for code in called:
        if code.co_filename.startswith(str(PACKAGE)) and code.co_flags & inspect.CO_OPTIMIZED:
            parts = Path(code.co_filename).relative_to(PACKAGE.parent).with_suffix("").parts
            module = ".".join(parts).removesuffix(".__init__")
            if not module.startswith(EXEMPT):
                yield module


def test_no_task_runs_a_module_that_its_digest_leaves_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kinds = {covered(task): task for task in Plan(load_config({"scale": "smoke"})).schedule.tasks.values()}
    assert len(kinds) > 30
    tasks = with_upstream(kinds.values(), "smoke").values()
    # What a module does as it is imported is not a part of any task.
    for name in {name for task in tasks for name in covered(task)}:
        importlib.import_module(name)
    missed = {}
    for task in tasks:
        ran = set(modules_run(task))
        assert task.call["function"].partition(":")[0] in ran
        missed |= dict.fromkeys(ran - covered(task), str(task.name))
    assert missed == {}
