import csv

import pandas as pd
import pytest

from gmulab.config.load import load_config
from gmulab.data.context import Context
from gmulab.data.tables.options import OFFICIAL, UNVERIFIED
from gmulab.errors import GmulabError
from gmulab.frames import write_csv
from gmulab.report.content import Results
from gmulab.report.published import counterparts, published
from gmulab.studies.cost.networks import TABLES
from gmulab.studies.plan import Plan
from gmulab.studies.tables.tabular import figures, tables
from gmulab.verdicts.statistics import summarise
from tests.running import call_task

PRINTED_MODELS = counterparts().root["tabular"].models
PRINTED_DATASETS = {printed: ours[0] for printed, ours in counterparts().root["tabular"].datasets.items()}


def run(task, **context):
    return call_task(task, Context(folder=None, **context))


def test_the_paper_scale_plans_every_model_on_all_27_tasks_at_the_papers_widths():
    config = load_config({"scale": "paper", "only": "tabular"})
    printed = published("14").replace({"dataset": PRINTED_DATASETS}).query("metric == 'input_dim'")
    widths = {name: config.sources[name].width for name in config.studies["tabular"].datasets}
    assert widths == dict(zip(printed["dataset"], printed["value"], strict=True))
    timed = {PRINTED_DATASETS.get(name, name): sizes for name, sizes in TABLES.items()}
    assert timed == {name: (widths[name], config.sources[name].classes) for name in widths}
    cells = {tuple(task.labels.values()) for task in Plan(config).studies["tabular"].measurements}
    assert len(cells) == 27 * 4 * 5


def test_the_19_mirror_files_encode_to_the_papers_widths(shared, monkeypatch):
    monkeypatch.setattr("gmulab.data.tables.openml_tasks._download", lambda *_: pytest.fail("tried to download"))
    config = load_config({"scale": "workstation"})
    with (shared / "data/openml_tasks.csv").open() as file:
        facts = {row["name"]: row for row in csv.DictReader(file)}
    assert {name: config.sources[name].task_id for name in facts} == {n: int(f["task_id"]) for n, f in facts.items()}
    mirrored = [name for name, fact in facts.items() if fact["file"]]
    assert set(config.studies["tabular"].datasets) == {*mirrored, "walking-activity"}
    for name in mirrored:
        data = run(config.sources[name].task(name), mirrors=(shared / "data",))
        assert (name, data.splits["train"].x.shape[1]) == (name, int(facts[name]["table14_width"]))
        assert data.provenance["source"] == {"yes": OFFICIAL, "no": UNVERIFIED}[facts[name]["byte_identical_to_openml"]]


def test_a_users_file_is_one_config_entry_and_an_edit_to_it_is_noticed(customers, tmp_path):
    customers.to_csv(path := tmp_path / "mine.csv", index=False)
    entry = {"kind": "table", "path": str(path), "target": "plan", "drop": "age"}

    def planned():
        settings = {"datasets": {"mine": entry}, "studies": {"tabular": {"datasets": ["mine"]}}}
        return Plan(load_config({"scale": "smoke", "only": "tabular", **settings})).studies["tabular"].measurements[0]

    before = planned()
    customers[:50].to_csv(path, index=False)
    assert planned().digest != before.digest
    assert run(planned().inputs["data"]).splits["train"].x.shape == (40, 8)
    with pytest.raises(GmulabError, match="has changed"):
        run(before.inputs["data"])


def test_max_steps_shortens_only_long_runs_and_keeps_the_schedules_shape():
    config = load_config({"scale": "paper", "studies": {"tabular": {"max_steps": 4000}}})
    small, large = (config.studies["tabular"].training_on(config.sources[name]) for name in ("credit-g", "adult"))
    assert (small.epochs, small.half_life, large.epochs, large.half_life) == (200, 50, 21, pytest.approx(21 / 4))


def test_the_papers_own_scores_give_its_wins_and_losses(tmp_path, monkeypatch):
    cells = published("13").replace({"dataset": PRINTED_DATASETS, "model": PRINTED_MODELS})
    cells = cells[cells["model"].isin(PRINTED_MODELS.values())].assign(seed=0, source=OFFICIAL).drop(columns="note")
    cells.loc[cells["dataset"] == "car", "source"] = UNVERIFIED
    monkeypatch.chdir(tmp_path)
    write_csv(cells, tmp_path / "results/paper/tabular/metrics.csv")
    plan = Plan(load_config({"scale": "paper", "only": "tabular"}))
    summarise(**plan.statistics["tabular"].call["options"])
    results, layout = Results("paper", "tabular", {}), plan.studies["tabular"].artifacts[1].call["options"]

    scores, ours, quoted = tables.table13(results, **layout).panels.values()
    assert list(scores.loc["credit-g"][["XGBoost", "GMU-S", "TabNet (quoted)"]]) == ["not run", "0.704", "0.612"]
    assert "car †" in scores.index
    assert ours.loc["GMU-S against ResNet", "Wins/losses/ties"] == "18/6/3"
    assert quoted.loc["GMU-D against TabNet (quoted)", "Wilcoxon p"] == "3.2e-04"

    oracle = cells.pivot(index="dataset", columns="model", values="value").rank(axis=1, ascending=False).mean()
    ranks = figures.ranks(results).data.set_index("model")["mean_rank"]
    pd.testing.assert_series_equal(ranks.sort_index(), oracle, check_names=False)
    gaps = figures.differences(results, ["gmu_s"], ["tabular_resnet"]).data.set_index("dataset")["mean"]
    assert gaps["credit-g"] == pytest.approx(0.7036 - 0.6972)
