"""Jobs and steps in processes of their own, when the disk is full or a task has spoilt CUDA."""

import errno
import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from gmulab.engine.locks import try_lock
from gmulab.engine.records import read_record
from gmulab.engine.task import Name, Task
from gmulab.storage import atomic, write_document, write_text
from gmulab.training.checkpoint import Checkpoint
from gmulab.training.weights import write_weights
from tests.engine.conftest import forget_the_source
from tests.faults import files_up_to

STAND_INS = """
import os, sys
from pathlib import Path
from types import SimpleNamespace

spoilt = False

def on_gpu(context, fails, **_):
    global spoilt
    sys.modules["torch"] = SimpleNamespace(__version__="0", cuda=SimpleNamespace(is_initialized=lambda: True))
    if spoilt or fails:
        message = "Offset increment outside graph capture" if spoilt else "the capture failed"
        spoilt = True
        raise RuntimeError(message)
    context.notes["gpu"] = os.environ["CUDA_VISIBLE_DEVICES"]

def zeros(context, rows):
    import numpy as np
    from gmulab.data.dataset import Dataset, Split
    return Dataset({"train": Split(np.zeros((rows, 8), np.float32), np.zeros(rows, np.int64))}, 2)
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stand_ins.py").write_text(STAND_INS)
    monkeypatch.syspath_prepend(tmp_path)
    forget_the_source()


def run(*words, largest_file=None):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "3,5", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-m", *words]
    return subprocess.run(command, env=environment, capture_output=True, text=True, preexec_fn=largest_file and limit)


def describe(function, *options):
    """Write the description of a job, and return the folders of its tasks."""
    calls = [{"function": f"stand_ins:{function}", "options": each} for each in options]
    tasks = [Task("measure", Name(f"task{index}"), call).describe("smoke") for index, call in enumerate(calls)]
    write_document(Path("job.json"), {"tasks": tasks})
    return [task["folder"] for task in tasks]


JOB = ("gmulab.engine", "job.json", "--receipt", "done", "--log", "log", "--device", "auto")


def test_after_a_failure_on_a_gpu_the_rest_of_a_pack_runs_in_a_fresh_process():
    failing = [False, True, False, True, True, False]
    folders = describe("on_gpu", *({"fails": fails, "index": index} for index, fails in enumerate(failing)))
    # Another job holds the first GPU.
    held = try_lock("gpus/0")
    done = run(*JOB)
    held.release()
    assert done.stderr.splitlines() == [f"task{index} failed: RuntimeError: the capture failed" for index in (1, 3, 4)]
    assert [read_record(folder) is None for folder in folders] == failing
    assert read_record(folders[-1])["notes"] == {"gpu": "5"}
    assert done.returncode == 1 and not Path("done").exists()


@pytest.mark.parametrize("log_is_full", [False, True])
def test_a_job_on_a_full_disk_says_one_line_and_then_succeeds(log_is_full):
    folders = describe("zeros", {"rows": 5000}, {"rows": 6000})
    Path("log").write_bytes(bytes(50_000 * log_is_full))
    done = run(*JOB, largest_file=50_000)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "failed: there is no room to write (File too large)" in line
    assert run(*JOB).returncode == 0 and all(map(read_record, folders))


def test_an_array_that_lost_only_its_end_is_not_taken_as_finished():
    (folder,) = describe("zeros", {"rows": 1600})
    assert run(*JOB, largest_file=1600 * 32).returncode == 1
    assert read_record(folder) is None


def test_a_step_on_a_full_disk_says_one_line():
    call = {"function": "gmulab.engine.steps:point_at", "options": {"folder": "a" * 999, "labels": {}, "out": ""}}
    write_document(Path("step.json"), {"call": call, "reads": [], "outputs": [], "provenance": "run.json"})
    step = ("gmulab.engine.pooled", "step.json", "log")
    (line,) = run(*step, largest_file=500).stderr.splitlines()
    assert line.startswith("step failed: there is no room to write (File too large)")
    assert run(*step).returncode == 0


def save_array(path):
    with atomic(path) as partial:
        np.save(partial, np.zeros(10**5))


@pytest.mark.parametrize(
    "write",
    [
        save_array,
        lambda path: write_weights(path, {"a": torch.zeros(10**5)}, {}),
        lambda path: Checkpoint(path, 1).save({"a": torch.zeros(10**5)}),
    ],
    ids=["numpy", "safetensors", "torch"],
)
def test_every_librarys_error_for_a_full_disk_becomes_the_systems(write):
    file = Path("out/file.npy")
    write_text(file, "earlier")
    with pytest.raises(OSError) as raised, files_up_to(10_000):
        write(file)
    assert raised.value.errno == errno.EFBIG
    assert list(file.parent.iterdir()) == [file] and file.read_text() == "earlier"


def test_another_error_in_writing_stays_as_it_is():
    with pytest.raises(KeyError), atomic(Path("out/file")):
        raise KeyError
    assert not list(Path("out").iterdir())
