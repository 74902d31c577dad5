"""Snakemake and DVC together: nothing stale is kept, and nothing finished is lost or repeated."""

import json
import os
import random
import re
import shutil
import signal
from contextlib import suppress

import pandas as pd
import psutil
import pytest

from tests.pipeline.project import Project, without_digests

pytestmark = pytest.mark.xdist_group("toy")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A project that Snakemake has run, and that DVC has then recorded and pushed."""
    folder = tmp_path_factory.mktemp("built")
    project = Project.toy(folder / "project")
    assert "train" in project.jobs("all")
    project.first_runs = project.runs()
    project.first_repro = project.run("dvc", "repro")
    project.run("dvc", "remote", "add", "-d", "store", str(folder / "remote"))
    project.run("dvc", "push")
    project.commit()
    return project


@pytest.fixture(scope="module")
def pulled(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pulled") / "project"
    built.run("git", "clone", "-q", ".", str(folder))
    Project(folder).run("dvc", "pull")
    shuffler = random.Random(0)
    for file in sorted(folder.rglob("*")):
        if not file.is_symlink() and ".git" not in file.parts:
            os.utime(file, (moment := shuffler.uniform(1e9, 1.7e9), moment))
    return Project(folder)


@pytest.fixture
def clone(pulled, tmp_path):
    return pulled.copy(tmp_path / "a clone")


def test_repeating_a_command_does_nothing(built):
    assert len(built.first_runs) == 4
    assert built.runs() == built.first_runs
    assert built.first_repro.count("Nothing to be done") == 3
    assert "Data and pipelines are up to date" in built.run("dvc", "repro")
    assert built.jobs("all") == []


def test_dvc_shows_metrics_and_plots(built):
    shown = json.loads(built.run("dvc", "metrics", "show", "--json"))[""]["data"]["results/smoke/headline.json"]
    metrics = pd.read_csv(built.folder / "results/smoke/toy/metrics.csv").query("metric == 'accuracy'")
    assert list(metrics.columns[:7]) == ["study", "dataset", "setting", "model", "seed", "metric", "value"]
    assert shown["data"]["toy"]["gmu_s"]["accuracy"] == pytest.approx(metrics.query("model == 'gmu_s'").value.mean())
    built.run("dvc", "plots", "show")
    assert "toy: gmu_s" in (built.folder / "dvc_plots/index.html").read_text()


def test_a_run_records_how_it_was_made(built):
    record = next(iter(built.runs().values()))
    assert record["format_version"] == 1
    assert record["commit"] in built.run("git", "rev-list", "HEAD").split()
    assert record["params"]["training"]["learning_rate"] == 5e-4
    assert {"python", "torch", "numpy"} <= set(record["versions"])
    assert record["notes"]["device"] == "cpu"
    assert record["seconds"] > 0
    (data,) = built.folder.glob("results/data/smoke/blobs/*/record.json")
    assert record["notes"]["data_digest"] == json.loads(data.read_text())["notes"]["data_digests"]["train"]


def test_a_deleted_figure_costs_one_job_in_a_shuffled_clone(clone):
    assert clone.jobs("-n", "all") == []
    figure = clone.folder / "figures/smoke/toy_table.pdf"
    before = figure.read_bytes()
    figure.unlink()
    # The path alone chooses the scale.
    assert clone.jobs("figures/smoke/toy_table.pdf", "--config", "scale=demo") == ["table"]
    assert figure.read_bytes() == before


def test_one_more_seed_trains_only_that_seed(clone):
    before = clone.runs()
    clone.run("snakemake", "results/smoke/toy/summary.csv", "--config", "seeds=3")
    after = clone.runs()
    assert without_digests(set(after) - set(before)) == ["gmu_s/seed2", "tabular_resnet/seed2"]
    assert before.items() <= after.items()
    assert set(pd.read_csv(clone.folder / "results/smoke/toy/summary.csv").n) == {3}
    # Going back trains nothing, and does not keep the third seed's numbers.
    assert clone.jobs("results/smoke/toy/summary.csv") == ["metrics", "statistics"]
    assert set(pd.read_csv(clone.folder / "results/smoke/toy/summary.csv").n) == {2}


def test_a_changed_rate_retrains_what_it_affects_and_pruning_waits_to_be_asked(clone):
    before = clone.runs()
    clone.run("dvc", "exp", "run", "-S", "config/studies/toy.yaml:+models.gmu_s.learning_rate=0.01")
    after = clone.runs()
    assert without_digests(set(after) - set(before)) == ["gmu_s/seed0", "gmu_s/seed1"]
    assert before.items() <= after.items()
    assert "Found 4 unused" in clone.run("gmulab", "prune")
    assert clone.runs() == after
    clone.run("gmulab", "prune", "--yes")
    assert set(after) - set(clone.runs()) == {folder for folder in before if folder.startswith("gmu_s")}
    assert clone.jobs("-n", "all") == []


def test_dvc_loses_no_run_that_its_lock_file_lacks(clone):
    clone.run("snakemake", "runs", "--config", "seeds=3")
    before = clone.runs()
    for command in ("checkout", "pull"):
        clone.run("dvc", command, "--force")
        assert len(clone.runs()) < len(before)
        assert clone.jobs("-n", "runs", "--config", "seeds=3") == []
    clone.run("dvc", "exp", "run")
    assert clone.runs() == before
    assert "up to date" in clone.run("dvc", "status")
    # The spares take no room of their own.
    assert all(file.stat().st_nlink == 2 for file in clone.folder.glob("results/runs/smoke/**/*.safetensors"))


def test_only_edits_to_logic_retrain(clone):
    clone.edit("src/gmulab/nn/mixed.py", "\nclass MixedOrderGMU", "\n# A comment.\nclass MixedOrderGMU")
    clone.edit("src/gmulab/training/loop.py", '"""The training loop', '"""Our training loop')
    clone.edit("toy.py", "digits=3", "digits=5")
    assert clone.jobs("all") == ["booklet", "index", "table"]
    assert re.search(r"\d\.\d{5}, \d\.\d{5}", (clone.folder / "figures/smoke/index.html").read_text())
    clone.edit("src/gmulab/nn/mixed.py", "\nclass MixedOrderGMU", "\n@torch.no_grad()\nclass MixedOrderGMU")
    assert re.findall(r"rule train:.*?model=(\S+),", clone.run("snakemake", "-n", "all"), re.DOTALL) == ["gmu_s"]


def test_damaged_results_are_rebuilt_whatever_their_timestamps(clone):
    metrics = clone.folder / "results/smoke/toy/metrics.csv"
    before = metrics.read_text()
    metrics.write_text(before[: before.index("\n", len(before) // 2) + 1])
    for file in metrics.parent.iterdir():
        os.utime(file, (4e9, 4e9))
    assert clone.jobs("-n", "results/smoke/toy/metrics.csv") == ["metrics"]
    assert metrics.stat().st_mtime == 4e9
    assert clone.jobs("results/smoke/toy/metrics.csv") == ["metrics"]
    next(clone.folder.glob("results/measurements/smoke/toy/blobs/gmu_s/seed0/*/record.json")).write_text("{")
    next(clone.folder.glob("results/runs/smoke/toy/blobs/gmu_s/seed1/*/last_epoch.safetensors")).unlink()
    jobs = clone.jobs("-n", "all")
    assert {"train", "evaluate", "metrics", "statistics", "table", "claims", "index", "booklet"} <= set(jobs)
    assert "fetch" not in jobs
    clone.run("snakemake", "results/smoke/toy/metrics.csv")
    assert metrics.read_text() == before
    assert next(clone.folder.glob("results/runs/smoke/toy/blobs/gmu_s/seed1/*/last_epoch.safetensors"))


def test_a_runs_pointer_follows_a_change_to_its_settings(clone):
    pointer = "results/runs/smoke/toy/blobs/gmu_s/seed0/run.json"
    assert clone.jobs(pointer) == ["run"]
    before = (clone.folder / pointer).read_text()
    clone.study(gmu_s={"epochs": 3})
    assert clone.jobs(pointer) == ["run", "train"]
    assert (clone.folder / pointer).read_text() != before


def test_a_users_rule_is_redone_after_a_change_even_if_what_it_read_was_deleted(clone):
    with (clone.folder / "Snakefile").open("a") as file:
        file.write('\nrule mine:\n input: "results/smoke/toy/summary.csv"\n output: "mine.csv"\n')
        file.write(' shell: "cp {input} {output}"\n')
    assert clone.jobs("mine.csv") == ["mine"]
    shutil.rmtree(clone.folder / "results/smoke/toy")
    assert clone.jobs("-n", "mine.csv", "--config", "seeds=3") == ["metrics", "mine", "statistics", "train"]


def test_a_mistyped_target_gets_a_suggestion(clone):
    assert 'did you mean "toy_table"' in clone.run("snakemake", "figures/smoke/toy_tabel.pdf", succeeds=False)
    output = clone.run("snakemake", "results/runs/smoke/toy/blobs/gmu-s/seed0/run.json", succeeds=False)
    assert 'did you mean "results/runs/smoke/toy/blobs/gmu_s/seed0/run.json"' in output and "Traceback" not in output


def test_a_failing_run_spares_the_rest_of_its_pack(tmp_path):
    project = Project.toy(tmp_path / "project")
    project.study(gmu_s={"epochs": 5, "learning_rate": 1e38}, tabular_resnet={"epochs": 2})
    assert "gmu_s/seed0 failed: the loss is not finite" in project.run("snakemake", "all", succeeds=False)
    assert without_digests(project.runs()) == ["tabular_resnet/seed0", "tabular_resnet/seed1"]
    assert not (project.folder / "results/smoke/toy/metrics.csv").exists()
    status = project.run("gmulab", "status")
    assert next(line for line in status.splitlines() if line.startswith("toy")).split()[1:5] == ["runs", "2", "2", "0"]
    log = status.split("log: ")[1].splitlines()[0]
    assert "not finite" in (project.folder / log).read_text()


def test_killing_dvc_keeps_finished_runs_and_resumes_the_rest(tmp_path):
    project = Project.toy(tmp_path / "project")
    project.configure(seeds=1, checkpoint_seconds=0.05)
    project.study(tabular_resnet={"epochs": 2}, gmu_s={"epochs": 400})
    process = project.start("dvc", "repro")
    project.wait_for("results/runs/smoke/toy/blobs/gmu_s/seed0/*/checkpoint-*", process)
    for victim in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            victim.send_signal(signal.SIGKILL)
    process.communicate()
    finished = project.runs()
    assert without_digests(finished) == ["tabular_resnet/seed0"]
    assert "gmu_s/seed0: it was stopped before it finished" in project.run("gmulab", "status")
    project.run("dvc", "repro")
    assert finished.items() < project.runs().items()
    assert any("resumed at epoch" in log.read_text() for log in project.folder.glob("logs/smoke/train/**/*.log"))
    assert not list(project.folder.glob("results/runs/**/checkpoint-*"))


def test_bad_config_stops_before_any_job(clone):
    clone.study(gmu_s={"epoch": 3})
    output = clone.run("snakemake", "all", succeeds=False)
    assert 'config/studies/toy.yaml: unknown key "models.gmu_s.epoch" (did you mean "epochs"?)' in output
    assert "Traceback" not in output
    assert not (clone.folder / "logs").exists()
