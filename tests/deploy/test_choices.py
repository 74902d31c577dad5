"""`--models`, the scores that are shown as they come, and what `predict` does without torch."""

import subprocess
import sys
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import torch

from gmulab.compare.progress import Watcher
from gmulab.config.load import load_config
from gmulab.deploy.bundle import Bundle
from gmulab.errors import GmulabError
from gmulab.studies.plan import Plan
from gmulab.training.weights import read_weights, write_weights


@pytest.fixture
def data(visits, tmp_path):
    visits[["age", "dose", "ward", "outcome"]].to_csv(tmp_path / "visits.csv", index=False)
    return tmp_path / "visits.csv"


@pytest.mark.parametrize(
    ("wanted", "models", "answer"),
    [
        ("GMU-S, linear", {"gmu_s", "linear"}, "Undecided"),
        ("xgboost", {"xgboost"}, "Not tested"),
        ("mlp,constant,gmu_d", {"mlp", "gmu_d"}, "Undecided"),
    ],
)
def test_only_the_chosen_models_are_fitted(compare, data, wanted, models, answer):
    out, printed = compare(data, "--target", "outcome", "--models", wanted, "--seeds", 2, "--epochs", 2)
    assert set(pd.read_csv(out / "metrics.csv")["model"]) == set(Bundle.load(out).models) == {"constant", *models}
    assert f"Does a GMU help? {answer}" in printed


@pytest.mark.parametrize(("wanted", "message"), [("xgbost", 'did you mean "xgboost"'), ("cnn", "for tables")])
def test_a_model_that_does_not_exist_for_the_data_is_refused(compare, data, wanted, message):
    with pytest.raises(GmulabError, match=message):
        compare(data, "--target", "outcome", "--models", wanted)


def test_the_scores_so_far_are_those_of_the_finished_splits(compare, data):
    out, _ = compare(data, "--target", "outcome", "--models", "gmu_s", "--seeds", 2, "--epochs", 2)
    with chdir(out / "work"):
        tasks = list(Plan(load_config()).schedule.tasks.values())
    scores = pd.read_csv(out / "metrics.csv").query("metric == 'balanced_accuracy' and model == 'gmu_s'")
    first = [task for task in tasks if task.name.seed != 1]
    assert f"GMU-S {scores['value'].iloc[0]:.4g} (1)" in Watcher(out / "work", first, "balanced_accuracy", 1).news()
    watcher = Watcher(out / "work", tasks, "balanced_accuracy", 1)
    assert f"GMU-S {scores['value'].mean():.4g} (2)" in watcher.news()
    assert watcher.news() is None


@pytest.mark.parametrize("model", ["linear", "xgboost"])
def test_a_model_that_is_no_network_predicts_without_torch(classified, visits, tmp_path, model):
    visits.to_csv(tmp_path / "new.csv", index=False)
    program = "import sys; from gmulab.cli import app; app(standalone_mode=False); assert 'torch' not in sys.modules"
    arguments = ["predict", classified[0], "new.csv", "--out", "out.csv", "--model", model]
    subprocess.run([sys.executable, "-c", program, *arguments], cwd=tmp_path, check=True)
    assert len(pd.read_csv(tmp_path / "out.csv")) == len(visits)


def test_the_linear_model_gives_what_its_torch_module_does(classified):
    linear = Bundle.load(classified[0]).models["linear"]
    x = np.random.default_rng(0).random((20, *linear.description["input_shape"]), np.float32)
    np.testing.assert_allclose(linear.outputs(x), linear.network(torch.from_numpy(x)).detach(), atol=1e-5)


def test_weights_of_every_type_and_layout_come_back(tmp_path):
    types = (torch.bfloat16, torch.float16, torch.float64, torch.bool, torch.int64)
    weights = {str(dtype): torch.arange(6).view(2, 3).T.to(dtype) for dtype in types}
    weights |= {"scalar": torch.tensor(3), "empty": torch.zeros(0, 4), "tied": weights["torch.float64"]}
    write_weights(tmp_path / "weights.safetensors", weights, {})
    torch.testing.assert_close(read_weights(tmp_path / "weights.safetensors", "")[0], weights, rtol=0, atol=0)
