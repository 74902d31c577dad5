"""From scores on repeated splits to a verdict in plain words."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from gmulab.compare.glossary import in_prose
from gmulab.data.defaults import TEST_SHARE
from gmulab.stats.paired import holm
from gmulab.stats.resampled import Resampled, resampled_t_test
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL
from gmulab.training.metrics import METRICS

CORRUPTED = "corrupted"
ALPHA = 0.05
# The largest difference that counts as none. For a metric in the target's units, it is a share of the rival's error.
MARGIN = 0.01
IN_TARGET_UNITS = ("rmse", "mae")
BETTER = "better"
WORSE = "worse"
NO_DIFFERENCE = "no difference"
INCONCLUSIVE = "inconclusive"
UNTESTED = "untested"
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
# If the test cannot confirm the winner's lead over the constant guess, the lead is still mentioned when it covers more
# than this share of the distance from the guess's score to a perfect score.
LARGE_LEAD = 0.25
_OPENINGS = {
    BETTER: "{subject} is better than {against}{where}",
    WORSE: "{subject} is worse than {against}{where}",
    NO_DIFFERENCE: "There is no difference between {model} and {against}{where}",
    INCONCLUSIVE: "The test of {model} against {against}{where} is inconclusive",
}

Scores = dict[str, pd.DataFrame]


def by_split(metrics: pd.DataFrame, metric: str) -> Scores:
    """For each setting, such as "clean" or a corruption, a frame (splits, models) of `metric`.

    A split that lacks any of its scores is left out. If there are corruptions, the extra setting "corrupted" holds
    their mean.
    """
    rows = metrics[metrics["metric"] == metric]
    cells = len(rows[["setting", "model"]].drop_duplicates())
    shared = rows[rows.groupby("seed")["value"].transform("size") == cells]
    scores = {
        str(setting): group.pivot(index="seed", columns="model", values="value")[group["model"].unique()]
        for setting, group in shared.groupby("setting", sort=False)
    }
    corruptions = [scores[setting] for setting in scores if setting not in ("", "clean")]
    if corruptions:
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
    return 3 if metric not in IN_TARGET_UNITS or not typical else int(np.clip(3 - np.floor(np.log10(typical)), 0, 12))


def headline(scores: Scores) -> Scores:
    """The settings on which verdicts are given."""
    return {setting: frame for setting, frame in scores.items() if setting in ("", "clean", CORRUPTED)}


def count_splits(scores: Scores) -> int:
    return len(next(iter(scores.values())))


def estimate(values: pd.Series) -> Resampled:
    """The mean over the splits and, if there are enough of them, its interval and p-value."""
    found = resampled_t_test(values, TEST_SHARE)
    return found if len(values) >= FEWEST_FOR_AN_INTERVAL else Resampled(found.mean, np.nan, np.nan, np.nan)


def margin_in_words(metric: str) -> str:
    return f"{MARGIN:.0%} of its {_named(metric)}" if metric in IN_TARGET_UNITS else f"{MARGIN} in {_named(metric)}"


def judge(scores: Scores, pairs: Sequence[Sequence[str]], metric: str) -> pd.DataFrame:
    """One row for each pair of models in each headline setting, with Holm's correction over them all."""
    tests = pd.DataFrame(
        {
            "setting": setting,
            "model": model,
            "against": against,
            **asdict(estimate(frame[model] - frame[against])),
            "margin": MARGIN * frame[against].mean() if metric in IN_TARGET_UNITS else MARGIN,
        }
        for setting, frame in headline(scores).items()
        for model, against in pairs
        if model in frame and against in frame
    )
    if tests.empty:
        return tests
    tests["holm_pvalue"] = holm(tests["pvalue"])
    tests["verdict"] = [_verdict(test, count_splits(scores), metric) for _, test in tests.iterrows()]
    tests["sentence"] = [_sentence(test, scores, metric) for _, test in tests.iterrows()]
    return tests


def conclusion(scores: Scores, metric: str) -> list[str]:
    """Which model wins and, where there is a constant baseline, whether anything beats it."""
    winner = ranking(scores, metric)[0]
    means = next(iter(scores.values())).mean()
    places = digits(scores, metric)
    where = " on clean images" if "clean" in scores else ""
    wins = f"The winner is {in_prose(winner)}, with a mean {_named(metric)} of {means[winner]:.{places}f}{where}."
    if "constant" not in means:
        return [wins]
    tests = judge(scores, [(model, "constant") for model in means.index if model != "constant"], metric)
    guessing = f"A constant guess scores {means['constant']:.{places}f}"
    if (tests["verdict"] == BETTER).any():
        return [f"{wins} {guessing}."]
    perfect = 1 if _sign(metric) > 0 else 0
    if abs(means[winner] - means["constant"]) > LARGE_LEAD * abs(perfect - means["constant"]):
        return [f"{wins} {guessing}, but the splits are too few, or differ too much, to confirm that lead."]
    return [f"No model is shown to beat guessing. {guessing}.", wins]


def _sign(metric: str) -> int:
    return 1 if METRICS[metric].higher_is_better else -1


def _named(metric: str) -> str:
    title = TITLES[metric]
    return title if title.isupper() else title[0].lower() + title[1:]


def _verdict(test: pd.Series, splits: int, metric: str) -> str:
    if splits < FEWEST_FOR_AN_INTERVAL:
        return UNTESTED
    if _is_within_margin(test, splits):
        return NO_DIFFERENCE
    if test["holm_pvalue"] >= ALPHA:
        return INCONCLUSIVE
    return BETTER if _sign(metric) * test["mean"] > 0 else WORSE


def _is_within_margin(test: pd.Series, splits: int) -> bool:
    inside = -test["margin"] <= test["low"] and test["high"] <= test["margin"]
    if test["low"] < test["high"]:
        return inside
    # The difference is the same on every split, so the interval has no width. A few small test sets can tie by luck, so
    # we also ask for enough splits that a two-sided sign test could be significant.
    return inside and 2.0 ** (1 - splits) < ALPHA


def _sentence(test: pd.Series, scores: Scores, metric: str) -> str:
    places = digits(scores, metric)
    model = in_prose(test["model"])
    # The model's name as it is written at the start of a sentence.
    subject = model.replace("the ", "The ", 1) if model.startswith("the ") else model
    against = in_prose(test["against"])
    own = scores[test["setting"]][test["model"]]
    rivals = scores[test["setting"]][test["against"]]
    where = f" on {test['setting']} images" if test["setting"] else ""
    if test["verdict"] == UNTESTED:
        return f"{subject} scored {_values(own, places)}{where}, while {against} scored {_values(rivals, places)}."
    opening = _OPENINGS[test["verdict"]].format(subject=subject, model=model, against=against, where=where)
    spread = "the same on every split"
    if test["low"] < test["high"]:
        spread = f"95% interval {test['low']:+z.{places}f} to {test['high']:+z.{places}f}"
        if test["verdict"] == INCONCLUSIVE and test["pvalue"] < ALPHA:
            spread += ", which excludes zero only before the correction for making several tests"
    return (
        f"{opening}: {own.mean():z.{places}f} against {rivals.mean():z.{places}f}, "
        f"a difference of {test['mean']:+z.{places}f} ({spread})."
    )


def _values(values: pd.Series, places: int) -> str:
    return " and ".join(f"{value:z.{places}f}" for value in values)
