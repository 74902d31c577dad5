"""The shipped profile: its dry runs anywhere, and its jobs on the one-node cluster that scripts/test-slurm starts."""

import os
import re
import shutil

import pytest

from tests.pipeline.project import Project, without_digests

SLURM = ("snakemake", "--profile", "slurm", "all")
QUICK_POLLING = (
    *("--slurm-status-command", "squeue"),
    *("--slurm-init-seconds-before-status-checks", "2"),
    *("--seconds-between-status-checks", "2"),
)
needs_cluster = pytest.mark.skipif(
    os.environ.get("GMULAB_TEST_SLURM") != "1",
    reason="needs the test cluster: run scripts/test-slurm start, and set GMULAB_TEST_SLURM=1",
)
# A test that counts the cluster's jobs must not see those of another.
one_at_a_time = pytest.mark.xdist_group("cluster")


@pytest.mark.parametrize(
    ("config", "scale", "gpu"),
    [(["seeds=1"], "paper", True), (["scale=smoke", "cluster={cpu_only: true}"], "smoke", False)],
)
def test_the_profile_means_the_paper_scale_unless_told_otherwise(tmp_path, config, scale, gpu):
    output = Project.toy(tmp_path / "project").run(*SLURM, "-n", "--config", *config)
    assert f"Scale: {scale}\n" in output
    assert f"wildcards: scale={scale}," in output
    assert output.count("gpu=1") == gpu
    assert "study=toy, dataset=blobs, model=gmu_s+tabular_resnet, seed=0" in output


def test_names_reach_sbatch_as_they_were_written(tmp_path):
    project = Project.toy(tmp_path / "project")
    project.configure(cluster={"account": "0123", "gpu_type": "007"})
    # These stand in for SLURM's commands, and refuse every job.
    scripts = {"sbatch": f'echo "$@" >> {tmp_path}/asked; exit 1', "sacctmgr": "echo 0123"}
    for name in ("sbatch", "sacctmgr", "sacct", "scancel", "scontrol", "sinfo", "squeue", "srun", "sshare"):
        (tmp_path / name).write_text(f"#!/bin/sh\n{scripts.get(name, '')}\n")
        (tmp_path / name).chmod(0o755)
    project.environment["PATH"] = f"{tmp_path}{os.pathsep}{project.environment['PATH']}"
    config = ("scale=smoke", "cluster={gpu_partition: 2024_01}")
    output = project.run(*SLURM, *QUICK_POLLING, "--retries", "0", "--config", *config, succeeds=False)
    assert (tmp_path / "asked").exists(), output
    asked = (tmp_path / "asked").read_text()
    assert " -A 0123 " in asked and " -p 2024_01 " in asked and " --gpus=007:1 " in asked


@needs_cluster
@one_at_a_time
def test_jobs_ask_for_what_they_need_and_a_cancelled_one_resumes(tmp_path):
    project = Project.toy(tmp_path / "project")
    cluster = {"partition": "main", "gpu_partition": "gpus", "gpu_type": "pretend", "threads": 2}
    # The GPUs are only pretend.
    cluster["cpu_fallback"] = True
    project.configure(seeds=1, cluster=cluster, checkpoint_seconds=0.2)
    project.study(gmu_s={"epochs": 1500})
    earlier = set(project.run("squeue", "-h", "-t", "all", "-o", "%i").split())
    process = project.start(*SLURM, *QUICK_POLLING, "--config", "scale=smoke")
    project.wait_for("results/runs/smoke/toy/blobs/gmu_s/seed0/*/checkpoint-*", process)
    (running,) = set(project.run("squeue", "-h", "-t", "running", "-o", "%i").split()) - earlier
    project.run("scancel", running)
    output, _ = process.communicate(timeout=900)
    assert process.returncode == 0, output[-6000:]
    # The job that trained the network also scored it. Scores that are made again get a job of their own.
    shutil.rmtree(project.folder / "results/measurements/smoke/toy")
    project.run(*SLURM, *QUICK_POLLING, "--config", "scale=smoke")

    submitted = sorted(set(project.run("squeue", "-h", "-t", "all", "-o", "%i").split()) - earlier, key=int)
    jobs = [dict(re.findall(r"(\S+?)=(\S*)", project.run("scontrol", "show", "job", job))) for job in submitted]
    # Data is fetched, and tables are drawn, on the login node.
    assert [job["Comment"].split("_")[1] for job in jobs] == ["train", "train", "evaluate"]
    cancelled, retried, evaluation = jobs
    assert [job["JobState"] for job in jobs] == ["CANCELLED", "COMPLETED", "COMPLETED"]
    for job in (cancelled, retried):
        assert job["TresPerJob"].endswith("gpu:pretend:1")
        assert job["Partition"] == "gpus"
    assert "gpu" not in evaluation["TRES"] + evaluation.get("TresPerJob", "")
    assert evaluation["Partition"] == "main"
    assert retried["TimeLimit"] > cancelled["TimeLimit"]
    assert int(retried["MinMemoryNode"].rstrip("M")) > int(cancelled["MinMemoryNode"].rstrip("M"))

    runs = project.runs()
    assert without_digests(runs) == ["gmu_s/seed0"]
    assert [record["threads"] for record in runs.values()] == [2]
    assert any("resumed at epoch" in log.read_text() for log in project.folder.glob("logs/smoke/train/**/*.log"))
    assert project.run("dvc", "repro").count("Nothing to be done") == 3
    assert project.runs() == runs


@needs_cluster
@one_at_a_time
def test_a_users_layer_trains_on_the_cluster(tmp_path):
    project = Project.real(tmp_path / "project")
    (project.folder / "mystem.py").write_text("from torch import nn\nclass Plain(nn.Conv2d): pass\n")
    arms = dict.fromkeys(["gmu", "control", "gain_control", "convolution_noise"])
    cluster = {"partition": "main", "cpu_only": True, "threads": 1}
    project.configure(
        seeds=1, cluster=cluster, layers={"plain": "mystem:Plain"}, studies={"leaderboard": {"arms": arms}}
    )
    output = project.run(*SLURM[:-1], "leaderboard", *QUICK_POLLING, "--config", "scale=smoke")
    assert "submitted with SLURM jobid" in output
    assert "| plain |" in (project.folder / "figures/smoke/leaderboard.md").read_text()
