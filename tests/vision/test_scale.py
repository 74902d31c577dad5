"""The study `vision_scale`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gmulab.config.load import load_config
from gmulab.errors import GmulabError
from gmulab.frames import read_csv
from gmulab.studies.images.vision_scale.figure import paired
from gmulab.studies.plan import Plan
from tests.running import carry_out, tasks


def plan(**changes):
    studies = {"vision_scale": {"experiments": {"mnist": changes}}}
    return Plan(load_config({"scale": "smoke", "only": ["vision_scale"], "studies": studies}))


def test_one_size_is_varied_at_a_time_and_each_score_is_labelled_with_its_runs_own():
    swept = plan(widths=[2, 4], epochs=[1, 3])
    assert len(tasks(swept, "train")) == 3 * 2
    for score in tasks(swept, "evaluate"):
        run = score.inputs["run"].params
        assert (score.labels["width"], score.labels["epochs"]) == (
            run["model"]["options"]["width"],
            run["training"]["epochs"],
        )
    assert {(each.labels["width"], each.labels["epochs"]) for each in tasks(swept, "evaluate")} == {
        (2, 1),
        (4, 1),
        (2, 3),
    }


@pytest.mark.parametrize("models", [["cnn"], ["gmu_cnn", "cnn"]])
def test_a_sweep_needs_a_baseline_and_a_rival(models):
    with pytest.raises(GmulabError, match="must start with a baseline"):
        plan(models=models)


def test_the_gain_is_a_paired_difference_of_means_over_corruptions():
    levels = {"model": ["cnn", "gmu_cnn"], "width": [2, 4], "seed": range(4), "setting": ["clean", "fog", "zigzag"]}
    values = np.random.default_rng(0).random((2, 2, 4, 3))
    index = pd.MultiIndex.from_product(levels.values(), names=list(levels))
    scores = pd.DataFrame({"value": values.ravel(), "dataset": "toy", "epochs": 1}, index).reset_index()
    cells = paired(scores.sample(frac=1, random_state=0), "cnn").set_index(["width", "test"])
    for test, settings in (("clean", [0]), ("corrupted", [1, 2])):
        baseline, gmu = values[:, 1][..., settings].mean(axis=-1)
        expected = stats.ttest_rel(gmu, baseline).confidence_interval()
        assert tuple(cells.loc[(4, test), ["low", "high"]]) == pytest.approx(expected)


def test_a_small_sweep_is_run_and_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    carry_out(plan(), "vision_scale")
    drawn = read_csv(Path("figures/smoke/vision_scale.csv"))
    assert sorted(zip(drawn["width"], drawn["test"], strict=True)) == [
        (width, test) for width in (2, 4) for test in ("clean", "corrupted")
    ]
