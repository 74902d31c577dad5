"""A verdict on each arm against each rival, by the rule that decides the papers' claims."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gmulab.config.claims import Claim
from gmulab.report.grids import NOT_RUN
from gmulab.verdicts.needed import decide
from gmulab.verdicts.rule import CONTRADICTED, SUPPORTED, judge

_WORDS = {SUPPORTED: "better", CONTRADICTED: "worse"}
_ROWS = {"corrupted": {"without": {"setting": "clean"}}, "clean": {"where": {"setting": "clean"}}}
COLUMNS = ["model", "rival", "metric", "mean", "low", "high", "n", "verdict", "holm_pvalue", "seeds_needed"]


def verdicts(accuracies: pd.DataFrame, pairs: Sequence[tuple[str, str]], margins: Mapping[str, float]) -> pd.DataFrame:
    """One row for each pair and each test, clean or corrupted, from one dataset's `accuracies`.

    Holm's correction runs over the rivals of one arm on one test, so that entering another arm moves no verdict.
    """
    rows = []
    for model in dict.fromkeys(a for a, _ in pairs):
        for test, filters in _ROWS.items():
            family = []
            for rival in (b for a, b in pairs if a == model):
                sides = {"a": {"model": model}, "b": {"model": rival}, **filters}
                claim = Claim.model_validate(
                    {"text": "", "source": "", "study": "leaderboard", "above": 0, "margin": margins[test], **sides}
                )
                family.append(
                    (claim, vars(judge(claim, accuracies)) | {"model": model, "rival": rival, "metric": test})
                )
            rows += decide(family)
    found = pd.DataFrame([row | {"mean": row["effect"]} for row in rows if row["verdict"] != NOT_RUN], columns=COLUMNS)
    return found.assign(verdict=found["verdict"].replace(_WORDS)).astype({"seeds_needed": "Int64"})
