"""From scores on repeated splits to a verdict in plain words."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from gmulab.data.defaults import TEST_SHARE
from gmulab.models.roles import label
from gmulab.stats.paired import holm
from gmulab.stats.resampled import resampled_t_test
from gmulab.training.metrics import METRICS

CORRUPTED = "corrupted"
ALPHA = 0.05
TITLES = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "f1_macro": "Macro F1",
    "roc_auc": "ROC AUC",
    "log_loss": "Log loss",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
# A lead over guessing that the test cannot confirm is still mentioned if it is this share of the way to no errors.
LARGE_LEAD = 0.25
_IN_PROSE = {"tabular_resnet": "the ResNet", "cnn": "the CNN", "normalized_cnn": "the control"}
_IN_PROSE |= {"linear": "the linear model", "constant": "the constant guess"}
_RELATIONS = {"better": "better than", "worse": "worse than", "indistinguishable": "indistinguishable from"}

Scores = dict[str, pd.DataFrame]


def by_split(metrics: pd.DataFrame, metric: str) -> Scores:
    """`metric` (splits, models) in each setting. "corrupted" is the mean over the corruptions."""
    scores = {
        str(setting): group.pivot(index="seed", columns="model", values="value")[group["model"].unique()]
        for setting, group in metrics[metrics["metric"] == metric].groupby("setting", sort=False)
    }
    if corruptions := [scores[setting] for setting in scores if setting not in ("", "clean")]:
        mean = sum(corruptions[1:], corruptions[0]) / len(corruptions)
        return {"clean": scores["clean"], CORRUPTED: mean, **scores}
    return scores


def ranking(scores: Scores, metric: str) -> list[str]:
    """The models by their mean score on clean data, best first. Of equals, the simpler comes first."""
    means = next(iter(scores.values())).mean().round(12)
    return list((-_sign(metric) * means).sort_values(kind="stable").index)


def digits(scores: Scores, metric: str) -> int:
    """Decimals that suit the scores, which in regression are in the target's own units."""
    typical = next(iter(scores.values())).abs().median().median()
    return 3 if metric not in ("rmse", "mae") or not typical else int(np.clip(3 - np.floor(np.log10(typical)), 0, 12))


def headline(scores: Scores) -> Scores:
    """The settings on which verdicts are given."""
    return {setting: frame for setting, frame in scores.items() if setting in ("", "clean", CORRUPTED)}


def judge(scores: Scores, pairs: Sequence[Sequence[str]], metric: str) -> pd.DataFrame:
    """One row for each pair of models in each headline setting, with Holm's correction over them all."""
    tests = pd.DataFrame(
        {"setting": setting, "model": a, "against": b, **asdict(resampled_t_test(frame[a] - frame[b], TEST_SHARE))}
        for setting, frame in headline(scores).items()
        for a, b in pairs
    )
    if tests.empty:
        return tests
    tests["holm_pvalue"] = holm(tests["pvalue"])
    tests["verdict"] = [_verdict(_sign(metric) * test.mean, test.holm_pvalue) for test in tests.itertuples()]
    tests["sentence"] = [_sentence(test, digits(scores, metric)) for _, test in tests.iterrows()]
    return tests


def conclusion(scores: Scores, metric: str) -> list[str]:
    """Which model wins and, where there is a constant baseline, whether anything beats it."""
    winner, means, places = ranking(scores, metric)[0], next(iter(scores.values())).mean(), digits(scores, metric)
    where = " on clean images" if "clean" in scores else ""
    wins = f"The winner is {_in_prose(winner)}, with a mean {_named(metric)} of {means[winner]:.{places}f}{where}."
    if "constant" not in means:
        return [wins]
    tests = judge(scores, [(model, "constant") for model in means.index if model != "constant"], metric)
    guessing = f"A constant guess scores {means['constant']:.{places}f}"
    if (tests["verdict"] == "better").any():
        return [f"{wins} {guessing}."]
    perfect = 1 if _sign(metric) > 0 else 0
    if abs(means[winner] - means["constant"]) > LARGE_LEAD * abs(perfect - means["constant"]):
        return [f"{wins} {guessing}, but the splits are too few, or differ too much, to confirm that lead."]
    return [f"Nothing here beats guessing. {guessing}, and no model is reliably better.", wins]


def _sign(metric: str) -> int:
    return 1 if METRICS[metric].higher_is_better else -1


def _named(metric: str) -> str:
    title = TITLES[metric]
    return title if title.isupper() else title[0].lower() + title[1:]


def _in_prose(model: str) -> str:
    return _IN_PROSE.get(model) or label(model)


def _verdict(gain: float, pvalue: float) -> str:
    if pd.isna(pvalue):
        return "untested"
    return "indistinguishable" if pvalue >= ALPHA else "better" if gain > 0 else "worse"


def _sentence(test: pd.Series, places: int) -> str:
    a, b = _in_prose(test["model"]), _in_prose(test["against"])
    where = f" on {test['setting']} images" if test["setting"] else ""
    mean, low, high = (f"{test[key]:+.{places}f}" for key in ("mean", "low", "high"))
    if test["verdict"] == "untested":
        return f"{a} scored {mean} against {b}{where}. One split allows no verdict: raise --seeds."
    evidence = f"95% interval {low} to {high}; Holm p = {test['holm_pvalue']:.2g}"
    return f"{a} is {_RELATIONS[test['verdict']]} {b}{where}: {mean} ({evidence})."
