"""The verdicts of `gmulab compare`, and the answer that follows from them."""

import re

import numpy as np
import pandas as pd
import pytest

from gmulab.compare.answer import answer
from gmulab.compare.glossary import glossary
from gmulab.compare.verdicts import by_split, conclusion, judge

# Over ten splits, this gives a difference an interval of 0.0014 on each side.
NOISE = np.resize([0.001, -0.001], 10)
RIVALS = {"tabular_resnet": 0.7, "xgboost": 0.8}
PAIRS = [(model, rival) for model in ("gmu_s", "gmu_d") for rival in RIVALS]
IMAGE_PAIRS = [("gmu_cnn", "cnn"), ("gmu_cnn", "normalized_cnn")]


def judged(own, rival, metric="accuracy"):
    frame = pd.DataFrame({"gmu_s": own, "xgboost": rival})
    return judge({"": frame}, [("gmu_s", "xgboost")], metric).iloc[0]


@pytest.mark.parametrize(
    ("own", "rival", "metric", "verdict"),
    [
        (0.9 + NOISE, 0.8, "accuracy", "better"),
        (0.7 + NOISE, 0.8, "accuracy", "worse"),
        (0.7 + NOISE, 0.8, "log_loss", "better"),
        # These two exclude zero, but lie inside the margin.
        (0.805 + NOISE, 0.8, "accuracy", "no difference"),
        (0.795 + NOISE, 0.8, "accuracy", "no difference"),
        (0.8095 + NOISE, 0.8, "accuracy", "better"),
        (0.8 + 30 * NOISE, 0.8, "accuracy", "inconclusive"),
        # The ordinary t-test would call this gap real, with p = 0.015.
        (0.81 + 10 * NOISE, 0.8, "accuracy", "inconclusive"),
        # The margin of an error does not depend on the target's units.
        (1e6 * (1.005 + NOISE), 1e6, "rmse", "no difference"),
        (1e-6 * (1.5 + NOISE), 1e-6, "mae", "worse"),
        ([1.0] * 5, 1.0, "accuracy", "inconclusive"),
        ([1.0] * 6, 1.0, "accuracy", "no difference"),
        (0.8 + NOISE[:2] / 100, 0.8, "accuracy", "untested"),
        (0.9 + NOISE[:2], 0.1, "accuracy", "untested"),
        (0.9 + NOISE[:3], 0.1, "accuracy", "better"),
    ],
)
def test_verdicts_follow_the_margin_and_the_corrected_test(own, rival, metric, verdict):
    assert judged(own, rival, metric)["verdict"] == verdict


@pytest.mark.parametrize(
    ("own", "ending"),
    [
        ([0.7], "GMU-S scored 0.700, while XGBoost scored 0.800."),
        ([0.7, 0.9], "GMU-S scored 0.700 and 0.900, while XGBoost scored 0.800 and 0.800."),
        (0.9 + 10 * NOISE, "XGBoost: 0.900 against 0.800, a difference of +0.100 (95% interval +0.086 to +0.114)."),
        ([0.8] * 3, "is inconclusive: 0.800 against 0.800, a difference of +0.000 (the same on every split)."),
    ],
)
def test_a_difference_never_reads_as_a_score(own, ending):
    assert judged(own, 0.8)["sentence"].endswith(ending)


def test_an_inconclusive_interval_that_excludes_zero_is_explained():
    frame = pd.DataFrame({"gmu_s": 0.845 + 30 * NOISE, "gmu_d": 0.8 + 30 * NOISE, "xgboost": 0.8})
    tests = judge({"": frame}, [("gmu_s", "xgboost"), ("gmu_d", "xgboost")], "accuracy")
    assert list(tests["verdict"]) == ["inconclusive"] * 2
    assert list(tests["sentence"].str.contains("only before the correction")) == [True, False]


def test_models_are_compared_on_the_splits_that_they_share():
    rows = [("gmu_s", 0, 0.5), ("gmu_s", 1, 0.6), ("xgboost", 0, 0.5), ("xgboost", 1, 0.6), ("xgboost", 2, 1.0)]
    metrics = pd.DataFrame(rows, columns=["model", "seed", "value"]).assign(setting="", metric="accuracy")
    assert by_split(metrics, "accuracy")[""].to_dict("list") == {"gmu_s": [0.5, 0.6], "xgboost": [0.5, 0.6]}


@pytest.mark.parametrize(
    ("gmu_s", "gmu_d", "metric", "says"),
    [
        (0.9 + NOISE, 0.6 + NOISE, "accuracy", "Yes: a GMU network beats every model"),
        (0.75 + NOISE, 0.6 + NOISE, "accuracy", "No: each GMU network is worse"),
        (0.8 + NOISE, 0.6 + NOISE, "r2", "No: a model without GMUs does as well, to within 0.01 in R²."),
        (0.8 + 30 * NOISE, 0.6 + NOISE, "accuracy", "Undecided: 10 splits do not show"),
        (0.8 + 30 * NOISE, 0.8 + NOISE, "accuracy", "Undecided: 10 splits do not show"),
        (0.9 + NOISE, 0.6 + NOISE, "rmse", "Yes"),
        (0.9 + NOISE, 0.75 + NOISE, "rmse", "No: each GMU network is worse"),
        (0.9 + NOISE, 0.7 + NOISE, "mae", "No: a model without GMUs does as well, to within 1% of its MAE."),
        (
            [0.99],
            [0.99],
            "accuracy",
            "Undecided: a verdict needs at least 3 splits (--seeds), and this comparison has 1",
        ),
        ([0.99, 0.991], [0.99, 0.991], "accuracy", "Undecided: a verdict needs at least 3"),
    ],
)
def test_the_answer_on_a_table(gmu_s, gmu_d, metric, says):
    frame = pd.DataFrame({"gmu_s": gmu_s, "gmu_d": gmu_d, **RIVALS})
    assert answer(judge({"": frame}, PAIRS, metric), len(frame), metric).startswith(says)


@pytest.mark.parametrize(
    ("corrupted", "says"),
    [
        (0.9 + NOISE, "No on clean images: the GMU network is worse .*\\. Yes on corrupted images: "),
        # To beat the CNN is not enough, if the control does so too.
        (0.8 + NOISE, "No on clean .*\\. No on corrupted images: a model without GMUs does as well"),
        (0.6 + NOISE, "No on clean and on corrupted images: the GMU network is worse than a model without GMUs.$"),
    ],
)
def test_the_answer_on_images_covers_clean_and_corrupted_ones(corrupted, says):
    scores = {
        setting: pd.DataFrame({"gmu_cnn": own, "cnn": 0.7, "normalized_cnn": 0.8})
        for setting, own in {"clean": 0.6 + NOISE, "corrupted": corrupted}.items()
    }
    assert re.match(says, answer(judge(scores, IMAGE_PAIRS, "accuracy"), 10, "accuracy"))


@pytest.mark.parametrize("pairs", [[], [("mlp", "xgboost")]])
def test_a_comparison_without_a_gmu_gives_no_answer(pairs):
    frame = pd.DataFrame({"mlp": 0.9 + NOISE, "xgboost": 0.5})
    assert answer(judge({"": frame}, pairs, "accuracy"), 10, "accuracy").startswith("Not tested")


def test_a_model_that_a_project_adds_is_explained_by_its_role():
    assert glossary(["gmu_mlp"]) == [("GMU-MLP", 'a network with GMUs, "gmu_mlp" in the catalogue of models')]


@pytest.mark.parametrize(
    ("metric", "constant", "linear", "says"),
    [
        ("accuracy", [0.5] * 4, [0.9, 0.91, 0.9, 0.92], "The winner is the linear model, .* scores 0.500.$"),
        ("accuracy", [0.5] * 4, [0.55, 0.48, 0.6, 0.5], "^No model is shown to beat guessing"),
        ("accuracy", [0.5] * 2, [0.95, 0.75], "too few, or differ too much"),
        ("rmse", [2000, 2100, 2050], [3000, 3100, 3060], "^No model is shown to .* A constant guess scores 2050.$"),
    ],
)
def test_the_conclusion_says_whether_anything_beats_guessing(metric, constant, linear, says):
    assert re.search(says, conclusion({"": pd.DataFrame({"constant": constant, "linear": linear})}, metric)[0])
