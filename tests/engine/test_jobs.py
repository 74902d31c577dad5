import errno
import os
import re
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.data.context import Context
from gmulab.engine import resources
from gmulab.engine.job import run_tasks
from gmulab.engine.locks import take_gpu, try_lock
from gmulab.engine.packing import pack
from gmulab.engine.paths import slug
from gmulab.engine.schedule import Schedule
from gmulab.engine.task import Cost, Name, Task
from gmulab.errors import GmulabError


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def task(rule, *name, seconds=1, inputs=None, **keys):
    called = {"function": "gmulab.seeds:derive_seed", "options": {"name": name}}
    return Task(rule, Name(*name), called, inputs or {}, cost=Cost(seconds), **keys)


def test_a_job_refuses_code_that_changed_after_planning(tmp_path):
    described = task("measure", "a").describe("smoke") | {"code": "something else"}
    with pytest.raises(GmulabError, match="changed after it was planned"):
        run_tasks([described], Context(Path()), "", print)
    assert not list(tmp_path.iterdir())


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("xyz"), st.integers(0, 2), st.integers(1, 14))))
def test_packs_hold_every_task_once_and_keep_to_their_limit(rows):
    tasks = [task("train", "study", *name, seconds=seconds) for *name, seconds in rows]
    packs = list(pack(tasks, 10))
    assert sorted(id(each) for packed in packs for each in packed) == sorted(map(id, tasks))
    assert all(len(packed) == 1 or sum(each.cost.cpu_seconds for each in packed) <= 10 for packed in packs)
    for dataset in "ab":
        if sum(each.cost.cpu_seconds for each in tasks if each.name.dataset == dataset) <= 10:
            assert sum(any(each.name.dataset == dataset for each in packed) for packed in packs) <= 1


def test_jobs_share_tasks_wait_for_their_data_and_keep_studies_and_downloads_apart():
    sources = {name: task("data", "", name, dataset=name, downloads=name == "far") for name in ("near", "by", "far")}

    def run(dataset, model):
        view = task("data", "", dataset, stored=False, inputs={"data": sources[dataset]})
        return task("train", "family", dataset, model, 0, inputs={"data": view})

    roots = {"one": [run(name, "m") for name in (*sources, "near")], "two": [run("near", "m"), run("near", "n")]}
    schedule = Schedule("smoke", roots, dict.fromkeys(roots, 100), [], roots)
    trained = {job for job in schedule.job_of.values() if job.rule == "train"}
    found = {
        job.stem.rpartition("/")[0]: [each.stem.split("/")[3] for each in schedule.upstream(job)] for job in trained
    }
    assert found == {
        ".gmulab/smoke/train/one+two/near/m/seed0": ["near"],
        ".gmulab/smoke/train/one/by/m/seed0": ["by"],
        ".gmulab/smoke/train/one/far/m/seed0": ["far"],
        ".gmulab/smoke/train/two/near/n/seed0": ["near"],
    }


@given(st.text())
def test_any_name_gives_a_safe_part_of_a_path(name):
    assert re.fullmatch(r"[\w=-][\w.=-]*", slug(name), re.ASCII)


def test_requests_fit_the_work_and_grow_up_to_the_limit(monkeypatch):
    monkeypatch.setenv("GMULAB_CLUSTER", "1")

    def request(rule="train", seconds=3600, attempt=1, **cluster):
        return resources.request(rule, Cost(10 * seconds, seconds, 4000), resources.Machine(cluster=cluster), attempt)

    assert 60 < request()["runtime"] < request(seconds=7200)["runtime"] < request(cpu_only=True)["runtime"]
    assert [request()["gpu"], request("evaluate")["gpu"], request(cpu_only=True)["gpu"]] == [1, None, None]
    assert request("evaluate", gpu_evaluation=True)["gpu"] == 1
    assert request(attempt=2)["mem_mb"] > request()["mem_mb"] >= 4000
    assert request(attempt=3, max_minutes=100)["runtime"] == 100
    assert request(account="lab")["slurm_account"] == "lab"


@pytest.mark.parametrize(
    ("rule", "cluster", "device"),
    [
        ("train", {}, "cuda"),
        ("train", {"cpu_fallback": True}, "auto"),
        ("train", {"cpu_only": True}, "cpu"),
        ("evaluate", {}, "cpu"),
    ],
)
def test_a_cluster_job_that_holds_a_gpu_must_use_it(monkeypatch, rule, cluster, device):
    monkeypatch.setenv("GMULAB_CLUSTER", "1")
    assert resources.device(rule, Cost(10, 1), resources.Machine(cluster=cluster)) == device


def test_srun_gets_the_slurm_conf_that_the_plugin_removes(tmp_path, monkeypatch):
    (tmp_path / "srun").write_text('#!/bin/sh\necho "$SLURM_CONF" "$@"\n')
    (tmp_path / "srun").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("SLURM_CONF", "/a 'site'/slurm.conf")
    resources.pass_on_slurm_conf()
    monkeypatch.delenv("SLURM_CONF")
    assert subprocess.getoutput("srun -n1 'a b'") == "/a 'site'/slurm.conf -n1 a b"


def test_local_jobs_take_different_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    gpus = resources.local_gpus.__wrapped__()
    held = {}
    for _ in gpus:
        lock = take_gpu(gpus)
        held[os.environ["CUDA_VISIBLE_DEVICES"]] = lock
    assert list(held) == ["3", "5"]
    held["3"].release()
    take_gpu(gpus)
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "3"


def test_a_scale_has_one_writer():
    held = try_lock("demo")
    assert try_lock("demo") is None
    assert try_lock("smoke") is not None
    held.release()
    assert try_lock("demo") is not None


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_is_named_with_the_remedy(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    with monkeypatch.context() as mount, pytest.raises(GmulabError, match=r"demo/lock cannot be locked.*GMULAB_LOCKS"):
        mount.setattr("fcntl.flock", refuse)
        try_lock("demo")
    monkeypatch.setenv("GMULAB_LOCKS", str(tmp_path / "local"))
    held = try_lock("demo")
    assert Path(held.lock_file).is_relative_to(tmp_path / "local") and try_lock("demo") is None
