"""The one-line answer to "Does a GMU help?".

The answer names no model, because the report shows it before it explains what the models are.
"""

import pandas as pd

from gmulab.compare.verdicts import BETTER, NO_DIFFERENCE, WORSE, margin_in_words
from gmulab.models.roles import role
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL


def answer(tests: pd.DataFrame, splits: int, metric: str) -> str:
    """The answer with its reason. `tests` are the rows that `verdicts.judge` returns."""
    gmus = [model for model in tests.get("model", []) if role(model) == "gmu"]
    if not gmus:
        return "Not tested: the models did not include both a GMU network and a rival."
    if splits < FEWEST_FOR_AN_INTERVAL:
        needed = f"a verdict needs at least {FEWEST_FOR_AN_INTERVAL} splits (--seeds)"
        return f"Undecided: {needed}, and this comparison has {splits}."
    by_setting = tests[tests["model"].isin(gmus)].groupby("setting", sort=False)
    findings = {setting: _finding(rows, splits, metric) for setting, rows in by_setting}
    # If the settings agree, or all are undecided, one sentence covers them. Undecided reasons can differ in wording
    # alone ("a GMU network" and "the GMU network"), because the pretrained heads are scored on clean images only.
    if len(set(findings.values())) > 1 and {word for word, _ in findings.values()} != {"Undecided"}:
        return " ".join(f"{word} on {setting} images: {reason}." for setting, (word, reason) in findings.items())
    word, reason = next(iter(findings.values()))
    where = "" if "" in findings else f" on {' and on '.join(map(str, findings))} images"
    return f"{word}{where}: {reason}."


def _finding(tests: pd.DataFrame, splits: int, metric: str) -> tuple[str, str]:
    """The answer in one setting, and its reason. A GMU helps only if none of its rivals could take its place."""
    verdicts = [set(rows["verdict"]) for _, rows in tests.groupby("model")]
    some = "a" if len(verdicts) > 1 else "the"
    every = "each" if len(verdicts) > 1 else "the"
    if any(found == {BETTER} for found in verdicts):
        return "Yes", f"{some} GMU network beats every model that it was tested against"
    if all(WORSE in found for found in verdicts):
        return "No", f"{every} GMU network is worse than a model without GMUs"
    if all(found & {WORSE, NO_DIFFERENCE} for found in verdicts):
        return "No", f"a model without GMUs does as well, to within {margin_in_words(metric)}"
    return "Undecided", f"{splits} splits do not show whether {some} GMU network beats the best model without GMUs"
