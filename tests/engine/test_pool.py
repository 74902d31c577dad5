"""Steps run in warm processes, and behave as they would in their own."""

import os
import subprocess
import sys

import pytest

from gmulab.storage import write_document

STEP = """
import os, signal, sys
from pathlib import Path

def work(name, how):
    print(name, os.getpid())
    if how == ["die once"] and not Path("died").exists():
        Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    sys.exit(how == ["fail"])
"""
SNAKEMAKE = """
import subprocess, sys
from gmulab.engine import pool

if {pooled}:
    pool.start()
command = [sys.executable, "-m", "gmulab.engine.pooled"]
print(*[subprocess.run([*command, name + ".json", name + ".log"]).returncode for name, *_ in {steps}])
"""


@pytest.fixture
def run(tmp_path):
    """Run steps one after another. Gives their exit statuses, and the process that each ended in."""

    def run(*steps, pooled=True, **environment):
        (tmp_path / "step.py").write_text(STEP)
        for name, *how in steps:
            call = {"function": "step:work", "options": {"name": name, "how": how}}
            write_document(tmp_path / f"{name}.json", {"call": call, "provenance": "provenance.json"})
        command = [sys.executable, "-c", SNAKEMAKE.format(pooled=pooled, steps=steps)]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, timeout=120
        )
        assert (done.returncode, done.stderr) == (0, "")
        lines = [(tmp_path / f"{name}.log").read_text().splitlines()[-1].rsplit(" ", 1) for name, *_ in steps]
        assert [name for name, _ in lines] == [name for name, *_ in steps]
        return list(map(int, done.stdout.split())), [int(process) for _, process in lines]

    return run


def test_steps_share_a_process_that_ends_with_its_owner(run):
    statuses, processes = run(["a b"], ["é", "fail"], ["c"])
    assert statuses == [0, 1, 0]
    (process,) = set(processes)
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_a_killed_process_loses_no_step(run):
    assert run(["a", "die once"], ["b", "fail"], ["c"])[0] == [0, 1, 0]


def test_without_a_pool_each_step_runs_by_itself(run, tmp_path):
    (deep := tmp_path / ("long" * 40)).mkdir()
    for how in ({"pooled": False}, {"TMPDIR": str(deep)}):
        statuses, processes = run(["a"], ["b", "fail"], **how)
        assert statuses == [0, 1]
        assert len(set(processes)) == 2
