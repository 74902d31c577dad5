"""From scores on repeated splits to a verdict in plain words."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from gmulab.data.defaults import TEST_SHARE
from gmulab.models.roles import label
from gmulab.stats.paired import holm
from gmulab.stats.resampled import resampled_t_test

CORRUPTED = "corrupted"
ALPHA = 0.05
_IN_PROSE = {"tabular_resnet": "the ResNet", "cnn": "the CNN", "normalized_cnn": "the control"}
_RELATIONS = {"better": "better than", "worse": "worse than", "indistinguishable": "indistinguishable from"}


def by_split(metrics: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Balanced accuracy (splits, models) in each setting. "corrupted" is the mean over the corruptions."""
    rows = metrics[metrics["metric"] == "balanced_accuracy"]
    scores = {
        str(setting): group.pivot(index="seed", columns="model", values="value")[group["model"].unique()]
        for setting, group in rows.groupby("setting", sort=False)
    }
    if corruptions := [scores[setting] for setting in scores if setting not in ("", "clean")]:
        mean = sum(corruptions[1:], corruptions[0]) / len(corruptions)
        return {"clean": scores["clean"], CORRUPTED: mean, **scores}
    return scores


def headline(scores: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The settings on which verdicts are given."""
    return {setting: frame for setting, frame in scores.items() if setting in ("", "clean", CORRUPTED)}


def judge(scores: dict[str, pd.DataFrame], pairs: Sequence[Sequence[str]]) -> pd.DataFrame:
    """One row for each pair of models in each headline setting, with Holm's correction over them all."""
    tests = pd.DataFrame(
        {"setting": setting, "model": a, "against": b, **asdict(resampled_t_test(frame[a] - frame[b], TEST_SHARE))}
        for setting, frame in headline(scores).items()
        for a, b in pairs
    )
    if tests.empty:
        return tests
    tests["holm_pvalue"] = holm(tests["pvalue"])
    tests["verdict"] = [_verdict(test.mean, test.holm_pvalue) for test in tests.itertuples()]
    tests["sentence"] = [_sentence(test) for _, test in tests.iterrows()]
    return tests


def _verdict(difference: float, pvalue: float) -> str:
    if pd.isna(pvalue):
        return "untested"
    return "indistinguishable" if pvalue >= ALPHA else "better" if difference > 0 else "worse"


def _sentence(test: pd.Series) -> str:
    a, b = (_IN_PROSE.get(model) or label(model) for model in (test["model"], test["against"]))
    where = f" on {test['setting']} images" if test["setting"] else ""
    if test["verdict"] == "untested":
        return f"{a} scored {test['mean']:+.3f} against {b}{where}. One split allows no verdict: raise --seeds."
    evidence = f"95% interval {test['low']:+.3f} to {test['high']:+.3f}; Holm p = {test['holm_pvalue']:.2g}"
    return f"{a} is {_RELATIONS[test['verdict']]} {b}{where}: {test['mean']:+.3f} ({evidence})."
