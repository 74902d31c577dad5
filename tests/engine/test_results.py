"""Stored results: damage is never trusted, unchanged contents cost no training, and harmless edits can be kept."""

import json
import os
import shutil
from itertools import count, product
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from gmulab.config.load import load_config
from gmulab.data.frames import read_csv
from gmulab.data.storage import write_document
from gmulab.engine import spares
from gmulab.engine.metrics import collect
from gmulab.engine.paths import areas, workflow_root
from gmulab.engine.records import content_of, finish, read_record
from gmulab.errors import GmulabError
from gmulab.runs import load_network
from gmulab.studies.plan import Plan
from tests.faults import files_up_to, killed
from tests.running import carry_out, gmulab, tasks

# The rate rises until the loss does, so the two selection rules pick different epochs.
CONFIG = """
scale: smoke
only: [tabular]
seeds: 1
studies:
  tabular:
    datasets: [iris]
    models: [tabular_resnet, gmu_s]
    xgboost: null
    training: {epochs: 12, schedule: cosine, final_rate: 100}
"""
METRICS = Path("results/smoke/tabular/metrics.csv")
pytestmark = pytest.mark.xdist_group("results")


def plan():
    return Plan(load_config())


def left():
    schedule = plan().schedule
    return sorted(
        f"{task.rule} {task.name.model}".strip() for task in schedule.tasks.values() if schedule.pending(task)
    )


def folder(rule="train", model="gmu_s"):
    return next(Path(task.folder("smoke")) for task in tasks(plan(), rule) if task.name.model in (model, ""))


def record(*which):
    return json.loads((folder(*which) / "record.json").read_text())


def cut(path):
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[: len(content) // 2])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = tmp_path_factory.mktemp("built")
    shutil.copytree(workflow_root() / "config", project / "config")
    (project / "config/config.yaml").write_text(CONFIG)
    for file in (project / "config/studies").iterdir():
        if file.stem != "tabular":
            file.unlink()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        carry_out(plan(), "gmu_table3")
    return project


@pytest.fixture(autouse=True)
def project(built, tmp_path, monkeypatch):
    shutil.copytree(built, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr("gmulab.training.train.fit", lambda *_, **__: pytest.fail("a network was trained"))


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
    with pytest.raises(GmulabError, match=f"{file} is missing or damaged"):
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
    copied.edit("data/table_tasks", '"scikit-learn"', '"scikit" + "-learn"')
    assert "it reads iris, where its code changed: gmulab.data.table_tasks:bundled_table" in gmulab("status")
    carry_out(plan())
    assert left() == [] and METRICS.read_text() == scores
    assert record()["digest"] != before["digest"] and record()["finished"] == before["finished"]


def test_an_edit_to_a_network_is_scored_again_even_if_its_weights_are_the_same(copied):
    before, scored = record(), record("evaluate")
    copied.edit("models/tabular", "    if width % len(ORDERS)", "    pass\n    if width % len(ORDERS)")
    assert left() == ["evaluate gmu_s", "train gmu_s"]
    carry_out(plan())
    assert record("evaluate")["read"] != scored["read"]
    # Equal weights need not be equal bytes, since safetensors writes its metadata in any order.
    assert content_of(record() | {"files": before["files"]}) != before["content"] == content_of(before)


def test_keep_lists_and_then_carries_runs_across_edits_and_says_so(copied, no_training):
    before, scores = record(), METRICS.read_text()
    for edit in range(2):
        copied.edit("training/train", "    data, settings", "    pass\n    data, settings")
        assert "stale, because its code changed: gmulab.training.train:train:\n    tabular/iris/" in gmulab("status")
        assert "4 results of other settings or code stay" in gmulab("prune")
        listed = gmulab("keep")
        assert "Found 4 results" in listed and "  gmulab.training.train:train\n" in listed and len(left()) == 4
        assert "Kept 1 results" in gmulab("keep", "runs/*gmu_s", "--yes")
        assert "Kept 3 results" in gmulab("keep", "--yes")
        assert left() == [] and len(record()["kept"]) == edit + 1
        carry_out(plan())
        assert "Deleted 4 unused" in gmulab("prune", "--yes")
    assert METRICS.read_text() == scores and record()["finished"] == before["finished"]
    assert record()["kept"][0]["changed"] == ["gmulab.training.train:train"]
    assert "4 of its results were kept" in (traced := gmulab("trace", METRICS)) and "kept by `gmulab keep`" in traced


def test_keep_refuses_other_settings_and_damaged_runs(copied):
    cut(folder() / "last_epoch.safetensors")
    copied.edit("training/train", "    data, settings", "    pass\n    data, settings")
    assert "gmu_s" not in (listed := gmulab("keep")) and "Found 2 results" in listed
    shutil.rmtree(METRICS.parent)
    assert "made 2 of these stale, so `gmulab keep` can save them" in gmulab("prune")
    Path("config/config.yaml").write_text(CONFIG.replace("epochs: 12", "epochs: 13"))
    assert "Found 0 results" in gmulab("keep")
    assert "its settings changed: training.epochs from 12 to 13" in gmulab("status")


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


def stored():
    """The text of each record, by its folder."""
    return {file.parent: file.read_text() for file in Path("results").glob("*/smoke/**/record.json")}


def backdate():
    """Make all results and tables look old, since a record's time counts only whole seconds."""
    for place in stored():
        finish(place, read_record(place) | {"finished": "2020-01-01T00:00:00+00:00"})
    carry_out(plan())


@pytest.mark.parametrize("table", ["smoke", "recorded", "from before sources were noted"])
def test_prune_keeps_all_that_a_table_or_the_record_came_from(table):
    usual = stored()
    other = {"seeds": [5], "studies": {"tabular": {"datasets": ["wine"]}}}
    carry_out(Plan(load_config(other)))
    if table == "recorded":
        gmulab("record", "smoke")
        carry_out(plan())
    elif table != "smoke":
        made = json.loads(METRICS.with_suffix(".json").read_text())
        del made["sources"]
        METRICS.with_suffix(".json").write_text(json.dumps(made))
    before = stored()
    assert "Deleted 0 unused" in gmulab("prune", "--yes") and stored() == before
    shutil.rmtree("results/recorded", ignore_errors=True)
    carry_out(plan())
    assert "Deleted 5 unused" in gmulab("prune", "--yes") and stored() == usual


def test_prune_keeps_a_recorded_run_that_has_since_been_redone(monkeypatch):
    backdate()
    gmulab("record", "smoke")
    before = stored()
    # The dataset comes back with other contents, so each run is redone and the earlier one is renamed.
    shutil.rmtree("results/data")
    monkeypatch.setattr("gmulab.data.dataset.np.save", lambda path, array, save=np.save: save(path, array[::-1]))
    with pytest.raises(GmulabError, match="has changed since"):
        carry_out(plan())
    carry_out(plan())
    gmulab("prune", "--yes")
    assert {text for place, text in before.items() if "data" not in place.parts} < set(stored().values())
    shutil.rmtree("results/recorded")
    assert "Deleted 4 unused" in gmulab("prune", "--yes")


def test_prune_keeps_the_inputs_of_a_figure_and_the_run_of_a_pointer():
    drawn, pointed = folder("evaluate"), folder("train", "tabular_resnet")
    write_document(Path("figures/smoke/.meta/mine.json"), {"inputs": {"scores": str(drawn)}})
    write_document(pointed.with_name("run.json"), {"folder": pointed.name})
    wanted = {drawn, pointed, folder(), folder("data")}
    shutil.rmtree(METRICS.parent)
    Path("config/config.yaml").write_text(CONFIG.replace("[iris]", "[wine]"))
    gmulab("prune", "--yes")
    assert set(stored()) == wanted


def test_prune_stops_if_it_cannot_tell_what_a_table_came_from():
    cut(folder("evaluate") / "record.json")
    Path("config/config.yaml").write_text(CONFIG.replace("[iris]", "[wine]"))
    with pytest.raises(GmulabError, match=r"record\.json is damaged"):
        gmulab("prune", "--yes")


def test_keep_can_be_repeated_after_a_full_disk(copied, no_training):
    copied.edit("training/train", "    data, settings", "    pass\n    data, settings")
    with pytest.raises(OSError, match="File too large"), files_up_to(1000):
        gmulab("keep", "--yes")
    assert "Kept 4 results" in gmulab("keep", "--yes") and left() == []


@pytest.fixture
def dvc_checkout(tmp_path):
    """Makes this a project with DVC. Calling it resets the results to those of now, as a forced checkout does."""
    Path(".dvc").mkdir()
    spares.refresh("smoke")
    for area in areas("smoke"):
        shutil.copytree(area, tmp_path / "committed" / area)

    def checkout():
        for area in areas("smoke"):
            shutil.rmtree(area)
            shutil.copytree(tmp_path / "committed" / area, area)

    return checkout


def test_without_dvc_there_are_no_spares():
    spares.refresh("smoke")
    assert not list(Path("results").rglob(".spares")) and not list(Path("results").rglob(".markers"))


@pytest.mark.parametrize("links", [True, False])
def test_what_dvc_deletes_comes_back(dvc_checkout, monkeypatch, links):
    def refuse(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    carry_out(Plan(load_config({"seeds": 2})))
    before = stored()
    dvc_checkout()
    gmulab("status")
    assert stored() == before
    spares.refresh("smoke")
    assert {(place / "record.json").stat().st_nlink for place in before} == {1 + links}


def test_results_come_back_whenever_their_return_is_killed(dvc_checkout):
    carry_out(Plan(load_config({"seeds": 2, "studies": {"tabular": {"models": ["gmu_s"]}}})))
    before = stored()
    for change in count(1):
        dvc_checkout()
        was_killed = killed(lambda: spares.restore("smoke"), change)
        spares.refresh("smoke")
        assert stored() == before
        if not was_killed:
            break


def test_a_run_that_the_user_deletes_is_redone_and_then_outlasts_the_one_in_dvc(request):
    backdate()
    dvc_checkout = request.getfixturevalue("dvc_checkout")
    first = record()
    shutil.rmtree(folder())
    gmulab("status")
    assert "train gmu_s" in left()
    spares.refresh("smoke")
    carry_out(plan())
    second = record()
    dvc_checkout()
    gmulab("status")
    assert record() == second != first and left() == []
    assert first in map(json.loads, stored().values())


def test_prune_frees_the_spares_too(dvc_checkout):
    carry_out(Plan(load_config({"seeds": 2})))
    carry_out(plan())
    with next(Path("results/runs/smoke").glob("**/seed1/*/last_epoch.safetensors")).open("rb") as weights:
        assert "Deleted 4 unused" in gmulab("prune", "--yes")
        assert os.fstat(weights.fileno()).st_nlink == 0
