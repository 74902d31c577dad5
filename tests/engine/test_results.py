"""Stored results: damage is never trusted, unchanged contents cost no training, and harmless edits can be kept."""

import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from gmulab.config.load import load_config
from gmulab.engine.metrics import collect
from gmulab.engine.records import content_of, finish, read_record
from gmulab.errors import GmulabError
from gmulab.frames import read_csv
from gmulab.runs import load_network
from gmulab.studies.plan import Plan
from tests.engine.results import CONFIG, METRICS, cut, folder, left, plan, record
from tests.faults import files_up_to
from tests.running import carry_out, gmulab

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.xdist_group("results")]


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr("gmulab.training.train.fit_together", lambda *_, **__: pytest.fail("a network was trained"))


@pytest.mark.parametrize("harm", [cut, Path.unlink])
@pytest.mark.parametrize("name", ["last_epoch.safetensors", "model.json", "curve.csv", "record.json"])
def test_a_damaged_run_is_named_and_rebuilt(name, harm):
    before = METRICS.read_text()
    harm(file := folder() / name)
    assert left() == ["evaluate gmu_s", "train gmu_s"]
    if file.exists() or name != "record.json":
        assert f"stale, because {file} is {'damaged' if harm is cut else 'missing'}" in gmulab("status")
        with pytest.raises(GmulabError, match=str(file)):
            load_network(file.parent)
    carry_out(plan())
    assert left() == [] and METRICS.read_text() == before


def test_a_damaged_score_is_measured_again_and_never_gathered(no_training):
    before = METRICS.read_text()
    file = folder("evaluate") / "record.json"
    content = bytearray(file.read_bytes())
    content[content.index(b'"value": ') + 11] ^= 1
    file.write_bytes(content)
    with pytest.raises(GmulabError, match=f"{file} is damaged"):
        collect(**plan().metrics["tabular"].call["options"])
    assert left() == ["evaluate gmu_s"]
    carry_out(plan())
    assert METRICS.read_text() == before


def test_no_flipped_bit_changes_what_a_record_says(tmp_path):
    rows = [{"metric": "é", "value": 0.125}, {"value": float("inf")}]
    finish(tmp_path, {"rows": rows, "notes": {10: 1, 2: (1e-7,)}, "files": {}, "computation": "", "read": {}})
    whole = read_record(tmp_path)
    assert whole["rows"] == rows
    content = (tmp_path / "record.json").read_bytes()
    for place, bit in product(range(len(content)), (0, 1, 5, 7)):
        flipped = bytearray(content)
        flipped[place] ^= 1 << bit
        (tmp_path / "record.json").write_bytes(flipped)
        found = read_record(tmp_path)
        assert found is None or found.items() >= whole.items()


def test_records_from_before_checksums_count_as_done(no_training):
    before = METRICS.read_text()
    for file in Path("results").rglob("record.json"):
        content = json.loads(file.read_text())
        del content["checksum"]
        file.write_text(json.dumps(content))
    assert left() == []
    carry_out(plan())
    assert METRICS.read_text() == before


def test_damage_that_keeps_the_size_stops_whatever_reads_the_file():
    (file := folder("data") / "train_x.npy").write_bytes(file.read_bytes()[:-8] + b"12345678")
    with pytest.raises(GmulabError, match=f"{file} is damaged"):
        carry_out(Plan(load_config({"seeds": 2})))


@pytest.mark.parametrize("file", [METRICS, METRICS.with_name("summary.csv"), Path("figures/smoke/gmu_table3.pdf")])
def test_a_cut_output_is_stale_with_all_that_follows_it(file):
    assert not plan().schedule.outdated("figures/smoke/gmu_table3.csv")
    cut(file)
    assert plan().schedule.outdated(str(file)) and plan().schedule.outdated("figures/smoke/gmu_table3.csv")
    assert left() == []


def test_a_deleted_dataset_is_rebuilt_only_when_it_is_needed():
    shutil.rmtree("results/data")
    assert left() == ["data"] and not plan().schedule.outdated(str(METRICS))


def test_other_contents_under_the_same_digest_retrain_and_lose_nothing(monkeypatch):
    before = record()
    shutil.rmtree("results/data")
    monkeypatch.setattr("gmulab.data.dataset.np.save", lambda path, array, save=np.save: save(path, array[::-1]))
    with pytest.raises(GmulabError, match="has changed since"):
        carry_out(plan())
    assert "because the contents of iris changed" in gmulab("status")
    carry_out(plan())
    assert record()["notes"]["data_digest"] != before["notes"]["data_digest"]
    assert before in [json.loads(file.read_text()) for file in folder().parent.glob("*/record.json")]


def test_an_edit_to_a_reader_that_leaves_the_data_as_it_was_retrains_nothing(copied, no_training):
    before, scores = record(), METRICS.read_text()
    copied.edit("data/tables/tasks", '"scikit-learn"', '"scikit" + "-learn"')
    assert "it reads iris, where its code changed: gmulab.data.tables.tasks" in gmulab("status")
    carry_out(plan())
    assert left() == [] and METRICS.read_text() == scores
    assert record()["digest"] != before["digest"] and record()["finished"] == before["finished"]


def test_an_edit_to_a_network_is_scored_again_even_if_its_weights_are_the_same(copied):
    before, scored = record(), record("evaluate")
    copied.edit("models/tabular_gmu", "    if width % len(ORDERS)", "    pass\n    if width % len(ORDERS)")
    assert left() == ["evaluate gmu_s", "train gmu_s"]
    carry_out(plan())
    assert record("evaluate")["read"] != scored["read"]
    # Equal weights need not be equal bytes, since safetensors writes its metadata in any order.
    assert content_of(record() | {"files": before["files"]}) != before["content"] == content_of(before)


def test_keep_lists_and_then_carries_runs_across_edits_and_says_so(copied, no_training):
    before, scores = record(), METRICS.read_text()
    for edit in range(2):
        copied.edit("training/train", "    data = context", "    pass\n    data = context")
        assert "stale, because its code changed: gmulab.training.train:\n    tabular/iris/" in gmulab("status")
        assert "4 results of other settings or code stay" in gmulab("prune")
        listed = gmulab("keep")
        assert "Found 4 results" in listed and "  gmulab.training.train\n" in listed and len(left()) == 4
        assert "Kept 1 results" in gmulab("keep", "runs/*gmu_s", "--yes")
        assert "Kept 3 results" in gmulab("keep", "--yes")
        assert left() == [] and len(record()["kept"]) == edit + 1
        carry_out(plan())
        assert "Deleted 4 unused" in gmulab("prune", "--yes")
    assert METRICS.read_text() == scores and record()["finished"] == before["finished"]
    assert record()["kept"][0]["changed"] == ["gmulab.training.train"]
    assert "4 of its results were kept" in (traced := gmulab("trace", METRICS)) and "kept by `gmulab keep`" in traced


def test_keep_refuses_other_settings_and_damaged_runs(copied):
    cut(folder() / "last_epoch.safetensors")
    copied.edit("training/train", "    data = context", "    pass\n    data = context")
    assert "gmu_s" not in (listed := gmulab("keep")) and "Found 2 results" in listed
    shutil.rmtree(METRICS.parent)
    assert "made 2 of these stale, so `gmulab keep` can save them" in gmulab("prune")
    Path("config/config.yaml").write_text(CONFIG.replace("epochs: 12", "epochs: 13"))
    assert "Found 0 results" in gmulab("keep")
    assert "its settings changed: training.epochs from 12 to 13" in gmulab("status")


def test_keep_can_be_repeated_after_a_full_disk(copied, no_training):
    copied.edit("training/train", "    data = context", "    pass\n    data = context")
    with pytest.raises(OSError, match="File too large"), files_up_to(1000):
        gmulab("keep", "--yes")
    assert "Kept 4 results" in gmulab("keep", "--yes") and left() == []


def test_trace_leads_from_a_row_or_a_table_to_its_runs():
    rows = read_csv(METRICS)
    line = 2 + rows.index[rows["model"] == "gmu_s"][0]
    traced = gmulab("trace", METRICS, "--line", line)
    for fact in (folder(), folder("data"), folder("evaluate"), '"epochs": 12', record()["notes"]["data_digest"]):
        assert str(fact) in traced
    assert f"commit: {record()['commit'] or 'none'}" in traced and "tabular_resnet" not in traced
    table = gmulab("trace", "figures/smoke/gmu_table3.pdf")
    assert str(folder()) in table and str(folder("train", "tabular_resnet")) in table
    assert "tabular_resnet" not in gmulab("trace", "figures/smoke/gmu_table3.md", "model=gmu_s")
    for arguments, message in [
        ([METRICS, "--line", 1], "none on line 1"),
        ([METRICS, "modle=a"], 'did you mean "model"'),
        ([METRICS, "model=gmu-s"], 'did you mean "gmu_s"'),
        (["config/config.yaml"], "neither a table or figure"),
    ]:
        with pytest.raises(GmulabError, match=message):
            gmulab("trace", *arguments)


def test_a_loaded_network_has_the_weights_that_were_reported():
    for model, rule in (("gmu_s", "lowest_loss"), ("tabular_resnet", "last_epoch")):
        run = folder("train", model)
        assert (run / "lowest_loss.safetensors").exists()
        for path in (run, str(run), run.parent, run / "model.json"):
            torch.testing.assert_close(dict(load_network(path).state_dict()), load_file(run / f"{rule}.safetensors"))
        x, y = (np.load(folder("data") / f"test_{part}.npy") for part in "xy")
        accuracy = np.mean(load_network(run)(torch.from_numpy(x)).argmax(1).numpy() == y)
        assert [accuracy] == list(read_csv(METRICS).query("model == @model and metric == 'accuracy'")["value"])
    other = load_network(run, selection="lowest_loss").state_dict()
    torch.testing.assert_close(dict(other), load_file(run / "lowest_loss.safetensors"))
    shutil.copytree(run, run.with_name("0123456789ab"))
    with pytest.raises(GmulabError, match="runs of several settings"):
        load_network(run.parent)


def test_status_ends_with_the_total_time_that_is_left():
    assert "In all: nothing is left to do." in gmulab("status")
    cut(folder() / "last_epoch.safetensors")
    assert "In all: 1 min on one core" in gmulab("status")
