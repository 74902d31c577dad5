import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.config.settings import Settings
from gmulab.engine import code, resources
from gmulab.engine.gpus import one_gpu
from gmulab.engine.job import run_tasks
from gmulab.engine.locks import try_lock
from gmulab.engine.packing import Job, pack
from gmulab.engine.paths import slug
from gmulab.engine.task import Cost, Task
from gmulab.errors import GmulabError

FUNCTION = "gmulab.seeds:derive_seed"


@pytest.fixture
def digest_of(tmp_path, monkeypatch):
    """The digest of gmulab.a, in a pretend package with the given modules."""

    def digest(**modules):
        for name, text in modules.items():
            (tmp_path / f"{name}.py").write_text(text)
        code._inspect.cache_clear()
        return code.code_digest.__wrapped__(("gmulab.a",))

    monkeypatch.setattr(code, "PACKAGE", tmp_path)
    yield digest
    code._inspect.cache_clear()


def test_a_digest_follows_logic_through_imports_and_ignores_prose(digest_of):
    first = digest_of(a="def f(x):\n from .b import g\n return g(x)", b="from gmulab import c", c="y = 1", d="")
    assert digest_of(a='def f(x: int) -> int:\n """Words."""\n from .b import g  # why\n return g(\n x)') == first
    assert digest_of(d="unused = 2") == first
    assert digest_of(c="y = 1.0") != first


def test_a_digest_is_the_same_under_every_python_version(digest_of):
    source = 'def f(x, *, y=None):\n return f"{x:.{y}f}", b"", u"t"\nclass C: pass'
    assert digest_of(a=source)[:12] == "f82a41f41fe3"


def test_a_job_refuses_code_that_changed_after_planning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    task = Task("measure", "a", FUNCTION).describe("smoke") | {"code": "something else"}
    with pytest.raises(GmulabError, match="changed after it was planned"):
        run_tasks({"tasks": [task]}, 1, print)
    assert not list(tmp_path.iterdir())


def test_packs_share_tasks_and_wait_for_what_generated_data_needs():
    stored = Task("data", "stored", FUNCTION)
    generated = Task("data", "generated", FUNCTION, inputs={"data": stored}, stored=False)
    runs = [Task("train", f"run{n}", FUNCTION, {"n": n}, {"data": generated}, pack="short") for n in (0, 1, 0)]
    data_job, train_job = dict.fromkeys(pack(runs, "smoke").values())
    assert [task.name for task in train_job.tasks] == ["run0", "run1"]
    assert train_job.upstream == [data_job]


@given(st.text())
def test_any_name_gives_a_safe_relative_path(name):
    assert all(re.fullmatch(r"[\w=-][\w.=-]*", part, re.ASCII) for part in slug(name).split("/"))


def test_requests_fit_the_work_and_grow_up_to_the_limit(monkeypatch):
    monkeypatch.setenv("GMULAB_CLUSTER", "1")

    def request(rule="train", seconds=3600, attempt=1, **cluster):
        job = Job("paper", rule, "job", [Task(rule, "task", FUNCTION, cost=Cost(10 * seconds, seconds, 4000))])
        return resources.request(job, Settings(scale="paper", seeds=1, cluster=cluster), attempt)

    assert 60 < request()["runtime"] < request(seconds=7200)["runtime"] < request(cpu_only=True)["runtime"]
    assert [request()["gpu"], request("evaluate")["gpu"], request(cpu_only=True)["gpu"]] == [1, None, None]
    assert request("evaluate", gpu_evaluation=True)["gpu"] == 1
    assert request(attempt=2)["mem_mb"] > request()["mem_mb"] >= 4000
    assert request(attempt=3, max_minutes=100)["runtime"] == 100
    assert request(account="lab")["slurm_account"] == "lab"


def test_local_jobs_take_different_gpus(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    gpus = resources.local_gpus.__wrapped__()
    with one_gpu(gpus, tmp_path) as first:
        with one_gpu(gpus, tmp_path) as second:
            assert (first, second, os.environ["CUDA_VISIBLE_DEVICES"]) == ("3", "5", "5")
        with one_gpu(gpus, tmp_path) as third:
            assert third == "5"


def test_a_scale_has_one_writer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    held = try_lock("demo")
    assert try_lock("demo") is None
    assert try_lock("smoke") is not None
    held.release()
    assert try_lock("demo") is not None
