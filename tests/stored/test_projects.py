"""A folder that the first release's `gmulab init` made, with its results.

version1/project.zip has the config.yaml and the results of two tiny networks on made-up images.
"""

import zipfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from gmulab.config.load import load_config
from gmulab.project.layout import create_project
from gmulab.runs import load_network
from gmulab.studies.plan import Plan
from tests.pipeline.project import Project
from tests.running import carry_out, gmulab

FIRST_RELEASE, METRICS = Path(__file__).with_name("version1") / "init.zip", Path("results/smoke/vision/metrics.csv")
RULE = '\n\nrule mine:\n    input:\n        "results/smoke/vision/metrics.csv",\n    shell:\n        "wc {input}"\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for archive in (FIRST_RELEASE, Path(__file__).with_name("version1") / "project.zip"):
        zipfile.ZipFile(archive).extractall(tmp_path / "old")
    monkeypatch.chdir(tmp_path / "old")
    return Project(tmp_path / "old")


def test_it_upgrades_and_then_runs_with_the_users_edits(project, tmp_path):
    Path("Snakefile").write_text(Path("Snakefile").read_text() + RULE)
    project.edit("profiles/slurm/config.yaml", "jobs: 100", "jobs: 7")
    project.edit("config/studies/synthetic.yaml", "pack_seconds: 600", "pack_seconds: 60")
    project.edit("workflow/rules/train.smk", 'flow.threads("train")', "3")
    Path("config/studies/theory.yaml").unlink()
    edited = {"config/config.yaml", "profiles/slurm/config.yaml", "config/studies/synthetic.yaml"}
    mine = {name: Path(name).read_text() for name in edited}

    said = gmulab("init", "--upgrade", ".")
    assert "train.smk: REPLACED" in said and "threads: 3" in Path("workflow/rules/train.smk.orig").read_text()
    assert "synthetic.yaml: left as it is" in said and Path("config/studies/synthetic.yaml.new").exists()
    assert {name: Path(name).read_text() for name in edited} == mine
    assert not Path("config/studies/theory.yaml").exists()
    create_project(fresh := tmp_path / "fresh")
    for name in ("workflow/rules/train.smk", "profiles/default/config.yaml", ".gmulab-init.zip"):
        assert Path(name).read_bytes() == (fresh / name).read_bytes()
    assert Path("Snakefile").read_text().split() == ((fresh / "Snakefile").read_text() + RULE).split()
    assert gmulab("init", "--upgrade", ".").count("\n") == 1
    gmulab("keep", "--yes")
    assert project.jobs("-n", "mine") == ["metrics", "mine"]


def test_its_runs_can_be_kept_and_give_the_same_metrics(monkeypatch):
    before = METRICS.read_text()
    assert "Commits: " in gmulab("trace", METRICS)
    assert "stale, because an earlier release made it:\n    images/toy_grey/cnn/seed0" in gmulab("status")
    assert "Kept 8 results" in gmulab("keep", "--yes")
    gmulab("prune", "--yes")
    monkeypatch.setattr("gmulab.training.train.fit_together", lambda *_, **__: pytest.fail("a network was trained"))
    carry_out(Plan(load_config()))
    assert METRICS.read_text() == before
    assert "across: a new release" in gmulab("trace", METRICS, "model=cnn")


@pytest.mark.parametrize("name", ["lowest_loss.safetensors", "curve.csv", "model.json"])
def test_a_run_with_a_cut_file_is_not_kept(name):
    (file,) = Path("results/runs/smoke/images/toy_grey/gmu_cnn").rglob(name)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert "Found 5 results" in (listed := gmulab("keep")) and "gmu_cnn" not in listed


@pytest.mark.parametrize(("model", "rule"), [("cnn", "last_epoch"), ("gmu_cnn", "lowest_loss")])
def test_its_networks_load_with_the_reported_weights_wherever_they_are(model, rule, tmp_path):
    (run,) = Path("results/runs/smoke/images/toy_grey", model, "seed0").iterdir()
    expected = load_file(run / f"{rule}.safetensors")
    torch.testing.assert_close(dict(load_network(run).state_dict()), expected)
    torch.testing.assert_close(dict(load_network(str(run.rename(tmp_path / "moved"))).state_dict()), expected)
