"""`gmulab record`, and the scale that redraws a record."""

import json
import shutil
import sys
from functools import partial
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from gmulab.config.load import load_config
from gmulab.engine.metrics import checksum, collect, gathered, read_provenance
from gmulab.errors import GmulabError
from gmulab.runs.recording import record_studies
from gmulab.storage import write_document
from gmulab.studies.plan import Plan
from tests.faults import files_up_to, killed
from tests.pipeline.project import Project

CLAIMS = """
toy:
  title: A toy
  claims:
    sane: {text: Sane, source: Here, study: toy, a: {model: gmu_s, metric: accuracy}, test: exact, above: -1}
    absent: {text: Never measured, source: Here, study: vision, a: {model: cnn}, above: 0}
"""


def test_a_clone_redraws_a_record_with_no_data_and_no_training(tmp_path):
    project = Project.toy(tmp_path / "project")
    (project.folder / "config/claims.yaml").write_text(CLAIMS)
    assert "Run `snakemake all --config scale=demo`" in project.run("gmulab", "record", "demo", succeeds=False)
    assert "is empty" in project.run("snakemake", "figures/recorded/index.html", succeeds=False)
    project.run("snakemake", "figures/demo/toy_table.csv", "--config", "seeds=4")
    assert "Recorded toy" in project.run("gmulab", "record", "demo")
    assert 'did you mean "toy"' in project.run("gmulab", "record", "demo", "toi", succeeds=False)
    project.run("snakemake", "results/demo/toy/metrics.csv")
    assert "2 results that the scale demo lacks" in project.run("gmulab", "record", "demo", succeeds=False)
    project.study(tabular_resnet={"epochs": 9})
    project.commit()

    project.run("git", "clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    jobs = clone.jobs("figures/recorded/index.html")
    assert set(jobs) == {"statistics", "table", "figure", "claims", "comparison", "index", "booklet"}
    drawn, redrawn = project.folder / "figures/demo/toy_table.csv", clone.folder / "figures/recorded/toy_table.csv"
    assert redrawn.read_text() == drawn.read_text()
    assert set(pd.read_csv(redrawn).n) == {4}
    claims = pd.read_csv(clone.folder / "results/recorded/claims.csv", keep_default_na=False)
    assert claims[["verdict", "basis"]].to_numpy().tolist() == [["supported", "reduced scale (demo)"], ["not run", ""]]
    (commit,) = json.loads((clone.folder / "results/recorded/toy/metrics.json").read_text())["commits"]
    assert commit[:10] in (clone.folder / "figures/recorded/index.html").read_text()
    assert clone.run("git", "status", "--porcelain") == ""


@pytest.fixture
def gather(tmp_path, monkeypatch):
    """Writes a study's metrics as Snakemake would, with no rows."""
    monkeypatch.chdir(tmp_path)

    def gather(scale, study, **overrides):
        step = Plan(load_config({"scale": scale, "only": [study], **overrides})).metrics[study]
        details = collect(**step.call["options"] | {"sources": []})
        write_document(tmp_path / step.provenance, details)

    return gather


def test_a_larger_scales_record_is_replaced_only_on_request(gather):
    gather("workstation", "theory")
    gather("smoke", "cost")
    gather("smoke", "theory")
    record_studies("workstation", [], replace=False)
    with pytest.raises(GmulabError, match="add --replace"):
        record_studies("smoke", [], replace=False)
    assert list(load_config({"scale": "recorded"}).recorded) == ["theory"]
    record_studies("smoke", [], replace=True)
    assert read_provenance(Path("results/recorded/theory"))["scale"] == "smoke"


def test_a_record_holds_a_study_at_several_scales(gather):
    for scale in ("smoke", "workstation"):
        gather(scale, "theory")
    record_studies("workstation", [], replace=False)
    first = recorded()
    record_studies("smoke", ["theory"], replace=False, add=True)
    assert first.items() < recorded().items()
    # From then on, each scale goes to its own folder.
    gather("smoke", "theory", seeds=7)
    record_studies("smoke", [], replace=False)
    assert first.items() < recorded().items()
    config = load_config({"scale": "recorded", "only": ["theory"]})
    assert config.studies["theory-smoke"].seeds == 7
    assert {"gmu_figure3", "gmu_figure3-smoke"} <= {step.name for step in Plan(config).drawn}


def test_edited_metrics_are_refused_but_line_endings_are_not(gather, tmp_path):
    gather("smoke", "theory")
    record_studies("smoke", ["theory"], replace=False)
    file = tmp_path / "results/recorded/theory/metrics.csv"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    load_config({"scale": "recorded"})
    file.write_text(file.read_text() + "theory,,,,0,accuracy,1\n")
    for _ in "edited", "and with no provenance":
        with pytest.raises(GmulabError, match=r"theory/metrics\.csv is not the file"):
            load_config({"scale": "recorded"})
        file.with_suffix(".json").unlink(missing_ok=True)


def test_a_record_of_a_users_table_does_not_need_the_file(gather, tmp_path):
    (tmp_path / "mine.csv").write_text("a,b\n1,2\n")
    mine = {"mine": {"kind": "table", "path": "mine.csv", "target": "b"}}
    gather("smoke", "tabular", datasets=mine, studies={"tabular": {"datasets": ["mine"]}})
    record_studies("smoke", [], replace=False)
    (tmp_path / "mine.csv").unlink()
    assert Plan(load_config({"scale": "recorded"})).drawn[0].call["options"]["maker"]["options"]["datasets"] == (
        "mine",
    )


@pytest.mark.parametrize("scale", ["smoke", "demo", "workstation", "paper"])
def test_every_studys_settings_survive_being_stored(scale):
    for settings in load_config({"scale": scale}).studies.values():
        assert type(settings).model_validate(json.loads(json.dumps(settings.model_dump(mode="json")))) == settings


def recorded():
    return {str(file): file.read_bytes() for file in Path("results/recorded").rglob("*") if file.is_file()}


@pytest.fixture
def records(gather):
    """The files of a record of two studies, and those that recording again would give. The first are in place."""
    for seeds in (1, 2):
        for study in ("theory", "cost"):
            gather("smoke", study, seeds=seeds)
            metrics = Path("results/smoke", study, "metrics.csv")
            metrics.write_text(metrics.read_text() + f"{study},,,,0,accuracy,{seeds}\n")
            made = json.loads(metrics.with_suffix(".json").read_text())
            write_document(metrics.with_suffix(".json"), made | {"checksum": checksum(metrics.read_bytes())})
        if seeds == 1:
            record_studies("smoke", [], replace=False)
            Path("results/recorded/notes.txt").write_text("mine")
            shutil.copytree("results/recorded", "old")
            old = recorded()
    record_studies("smoke", [], replace=False)
    new = recorded()
    put_back_the_old_record()
    return old, new


def put_back_the_old_record():
    shutil.rmtree("results/recorded")
    shutil.copytree("old", "results/recorded")


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_killed_record_leaves_the_old_one_or_the_new_and_can_be_repeated(records, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr("gmulab.engine.swap._exchange", lambda *_: False)
    recording = partial(record_studies, "smoke", [], replace=False)
    for change in count(1):
        put_back_the_old_record()
        if not killed(recording, change):
            break
        if not can_exchange or sys.platform != "linux":
            assert gathered("recorded") == ["cost", "theory"]
        assert recorded() in records
        recording()
        assert recorded() == records[1] and not list(Path("results").glob(".*"))
    assert change > 10 and Path("results/recorded/notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_old_record(records):
    with pytest.raises(OSError, match="File too large"), files_up_to(200):
        record_studies("smoke", [], replace=False)
    assert recorded() == records[0]
    record_studies("smoke", [], replace=False)
    assert recorded() == records[1]
