import json
import os
import sys
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from torch import nn

from gmulab.config.load import load_config
from gmulab.data.context import Context
from gmulab.data.dataset import Split
from gmulab.errors import GmulabError
from gmulab.models import build
from gmulab.models.catalogue import shipped
from gmulab.studies.plan import Plan
from gmulab.studies.tables.rivals import networks, search
from gmulab.studies.tables.rivals.search import Problem, Trial
from tests.running import call_task, carry_out, gmulab

SEARCHED = ["tabular_resnet", "gmu_s", "gmu_d", "xgboost", "catboost", "tabm", "tabnet"]


def planned(**settings):
    return Plan(load_config({"scale": "smoke", "only": "rivals", "studies": {"rivals": settings}}))


def prepared(model, **settings):
    """The model's task on the table of wines, and that table."""
    (task,) = planned(datasets="wine", models=model, seeds=1, **settings).studies["rivals"].measurements
    return task, call_task(task.inputs["data"], Context(None))


def scored(task, data):
    context = Context(None, generated={"data": lambda: data})
    return {row["metric"]: row["value"] for row in call_task(task, context)}, context.notes


@pytest.fixture
def ticking(monkeypatch):
    """A clock that gains a second whenever it is read, so that a budget is a number of steps on any machine."""
    monkeypatch.setattr(search, "time", SimpleNamespace(process_time=count().__next__))


@pytest.mark.parametrize("model", SEARCHED)
def test_every_model_learns_and_stops_at_its_budget(model, ticking):
    scores, _ = scored(*prepared(model, seconds=150, width=32))
    assert scores["balanced_accuracy"] > 0.85
    assert 150 <= scores["cpu_seconds"] <= 153


@pytest.mark.parametrize("model", ["gmu_s", "xgboost", "catboost"])
def test_a_trial_that_is_cut_short_at_once_is_still_scored(model, ticking):
    scores, _ = scored(*prepared(model, seconds=0.5))
    assert scores["trials"] == 1
    assert 0 <= scores["accuracy"] <= 1


def test_the_test_rows_play_no_part_in_the_choice(ticking):
    task, data = prepared("xgboost", seconds=1500)
    test = data.splits["test"]
    scores, notes = scored(task, data)
    wrong, same = scored(task, replace(data, splits={**data.splits, "test": Split(test.x, (test.y + 1) % 3)}))
    assert scores["trials"] > 2
    assert same["settings"] == notes["settings"]
    assert wrong["accuracy"] <= 1 - scores["accuracy"] + 1e-9


def right_in_the_third_trial(problem, trial, notes):
    notes["calls"] = calls = notes.get("calls", 0) + 1
    trial.choice("call", calls)
    return lambda x: np.eye(3)[(x[:, 0].astype(int) + (calls != 3)) % 3]


def test_the_trial_that_validates_best_is_the_one_tested(ticking, monkeypatch):
    _, data = prepared("xgboost")
    data = replace(data, splits={name: Split(rows.y[:, None] * 1.0, rows.y) for name, rows in data.splits.items()})
    monkeypatch.setattr(search, "resolve", lambda _: right_in_the_third_trial)
    context = Context(None, generated={"data": lambda: data})
    rows = search.tune(context, fitting={"function": "", "options": {}}, seconds=6, seed=0)
    assert (context.notes["calls"], context.notes["settings"], rows[0]["value"]) == (6, {"call": 3}, 1)


def test_the_first_trial_has_the_defaults_and_the_rest_stay_in_range():
    rates = [Trial(number, 0, 0).log_uniform("rate", 0.1, 0.01, 1) for number in range(400)]
    assert rates[0] == 0.1
    assert np.quantile(np.log10(rates), [0, 0.25, 0.5, 1]) == pytest.approx([-2, -1.5, -1, 0], abs=0.15)


@pytest.mark.parametrize(("model", "inputs"), [("tabular_resnet", 5), ("tabular_resnet", 200), ("gmu_d", 200)])
def test_the_matched_width_is_the_closest_of_all(model, inputs):
    def size(name, width):
        return sum(parameter.numel() for parameter in build(name, [inputs], 3, width=width).parameters())

    goal = size("gmu_s", 32)
    closest = min(range(4, 100, 4), key=lambda width: abs(size(model, width) - goal))
    assert networks.matched_width(lambda width: build(model, [inputs], 3, width=width), goal, 32) == closest


def without_settings(input_shape, classes):
    return nn.Linear(input_shape[0], classes)


def test_a_users_model_that_takes_no_width_keeps_its_size(ticking):
    models = {"mine": {"builder": f"{__name__}:without_settings", "example": [21]}}
    rivals = {"datasets": "wine", "models": ["mine", "xgboost"], "seeds": 1, "seconds": 20}
    study = Plan(load_config({"scale": "smoke", "only": "rivals", "models": models, "studies": {"rivals": rivals}}))
    task, _ = study.studies["rivals"].measurements
    _, notes = scored(task, call_task(task.inputs["data"], Context(None)))
    assert notes["parameters"] == 14 * 3
    assert "width" not in notes and "dropout" not in notes["settings"]
    assert [(test.a, test.b) for test in study.studies["rivals"].comparisons] == [("mine", "xgboost")]


@pytest.mark.parametrize("model", [name for name, model in shipped().models.items() if len(model.example) == 1])
def test_any_model_for_tables_can_be_tuned(model, ticking):
    scores, notes = scored(*prepared(model, seconds=3))
    assert scores["trials"] == 1
    assert ("dropout" in notes["settings"]) == (model in SEARCHED)


@pytest.mark.parametrize("model", ["cnn", "xgbost"])
def test_any_other_model_is_refused(model):
    with pytest.raises(GmulabError, match=f'unknown model for tables "{model}"'):
        planned(models=model)


def test_no_rival_imports_a_layer_of_ours():
    plan = planned(datasets="wine", models=["xgboost", "catboost", "tabm", "tabnet"])
    modules = {name for task in plan.studies["rivals"].measurements for name in task.code.modules}
    assert "gmulab.studies.tables.rivals.tabm" in modules
    assert [name for name in modules if name.startswith("gmulab.nn")] == []


def test_seeds_differ_in_their_split_and_models_share_it():
    tasks = planned(datasets="wine").studies["rivals"].measurements
    splits = {(task.labels["seed"], task.inputs["data"].digest): task.inputs["data"] for task in tasks}
    first, second = (call_task(task, Context(None)) for task in splits.values())
    assert first.splits["test"].digest != second.splits["test"].digest
    problem = Problem.of(first, 1)
    parts = [set(map(bytes, rows.x)) for rows in (problem.train, problem.validation, first.splits["test"])]
    assert sum(map(len, parts)) == len(set.union(*parts)) == 178


def test_what_is_not_installed_is_named_at_planning(monkeypatch):
    monkeypatch.delenv("GMULAB_AUTOGLUON", raising=False)
    with pytest.raises(GmulabError, match="GMULAB_AUTOGLUON must name"):
        planned(models="autogluon")
    monkeypatch.setattr("gmulab.studies.tables.rivals.study.find_spec", lambda name: name != "pytorch_tabnet")
    with pytest.raises(GmulabError, match=r"TabNet must be installed.*\[rivals\]"):
        planned(models=SEARCHED)
    assert "rivals" not in load_config({"scale": "paper"}).chosen_studies()


def test_a_python_without_autogluon_is_named(monkeypatch):
    monkeypatch.setenv("GMULAB_AUTOGLUON", sys.executable)
    with pytest.raises(GmulabError, match=r"(?s)GMULAB_AUTOGLUON.*No module named 'autogluon'"):
        scored(*prepared("autogluon"))


@pytest.mark.skipif("GMULAB_AUTOGLUON" not in os.environ, reason="GMULAB_AUTOGLUON is not set")
def test_autogluon_learns():
    scores, notes = scored(*prepared("autogluon", seconds=10))
    assert scores["balanced_accuracy"] > 0.85
    assert any("LightGBM" in model for model in notes["models"])


def test_the_study_is_drawn_recorded_spared_by_prune_and_seen_by_keep(tmp_path, monkeypatch):
    gmulab("init", tmp_path / "project")
    monkeypatch.chdir(tmp_path / "project")
    carry_out(planned(), "rivals", "rivals_ranks")
    numbers = pd.read_csv("figures/smoke/rivals.csv")
    assert numbers.groupby("metric")["n"].sum().to_dict() == {"balanced_accuracy": 12, "cpu_seconds": 12, "trials": 12}
    gmulab("prune", "--yes")
    records = list(tmp_path.glob("project/results/measurements/smoke/rivals/*/*/*/*/record.json"))
    assert len(records) == 12
    assert "settings" in json.loads(records[0].read_text())["notes"]
    # An edit to the code would likewise leave a result under a digest that is no longer planned.
    records[0].parent.rename(records[0].parent.with_name("0" * 12))
    assert "Kept 1 results" in gmulab("keep", "--yes")
    gmulab("record", "smoke", "rivals")
    assert "rivals_ranks" in [step.name for step in Plan(load_config({"scale": "recorded"})).drawn]
