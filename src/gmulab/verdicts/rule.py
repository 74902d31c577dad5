"""The rule that gives every claim its verdict. docs/verdicts.md states it."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from gmulab.config.claims import Claim
from gmulab.report.grids import NOT_RUN
from gmulab.report.labels import heading
from gmulab.stats.bounds import Evidence, weigh
from gmulab.stats.intervals import Interval
from gmulab.stats.paired import holm
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL
from gmulab.verdicts.effects import NoMatch, effects, mean_of

LEVEL = 0.05
SUPPORTED = "supported"
CONTRADICTED = "contradicted"
NO_DIFFERENCE = "no difference"
INCONCLUSIVE = "inconclusive"
VERDICTS = SUPPORTED, CONTRADICTED, NO_DIFFERENCE, INCONCLUSIVE, NOT_RUN

Parts = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Finding:
    """What the data say of one claim, before Holm's correction.

    A supported or contradicted `verdict` that has a `pvalue` is provisional: `corrected` makes it inconclusive unless
    the p-value passes. If the claim cannot be tested, or if more values would not decide it, `reason` says why in a few
    words. If it was tested, `samples` holds the values of each part of the claim, and `per_seed` is how many values
    each seed gave to a part.
    """

    verdict: str
    effect: float = math.nan
    low: float = math.nan
    high: float = math.nan
    n: int = 0
    part: str = ""
    pvalue: float = math.nan
    data: str = ""
    note: str = ""
    reason: str = ""
    samples: Parts = field(default_factory=dict)
    per_seed: float = 1.0

    def noting(self, sentence: str) -> "Finding":
        return replace(self, note=f"{self.note} {sentence}".strip())


def judge(claim: Claim, metrics: pd.DataFrame, awaited: Collection[str] = ()) -> Finding:
    """What a study's `metrics` say of `claim`, before any correction for the other claims.

    `awaited` names the datasets on which some declared seeds have yet to be run. A claim that uses one of them is not
    tested, because testing both now and again later would raise the chance of a false finding.
    """
    try:
        found = effects(claim, metrics)
    except NoMatch as absence:
        return Finding(NOT_RUN, note=str(absence), reason=absence.reason)
    values = found.values
    unfinished = [heading(dataset) for dataset in found.datasets if dataset in awaited]
    finding = _weigh(claim, values, may_test=not unfinished)
    finding = replace(finding, data=", ".join(found.datasets))
    if unfinished:
        finding = finding.noting(f"Some of the declared seeds have not been run on {', '.join(unfinished)}.")
    if "seed" in claim.across:
        finding = replace(finding, per_seed=max(finding.n, 1) / values["seed"].nunique())

    unbounded = int(values["unbounded"].sum())
    if unbounded:
        finding = finding.noting(f"In {unbounded} of {len(values)} values, no width tried reached {claim.reach:g}.")
        if finding.verdict == SUPPORTED:
            finding = replace(finding, verdict=INCONCLUSIVE, pvalue=1.0, reason="the widths tried were too small")
    if found.absent:
        finding = finding.noting(f"Not run, so not counted: {', '.join(found.absent)}.")
    return _given_premises(claim, metrics, finding)


def corrected(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Apply Holm's correction to `rows` in place, and return them.

    A supported or contradicted verdict becomes inconclusive if its corrected p-value is not below LEVEL.
    """
    tested = [row for row in rows if not math.isnan(row["pvalue"])]
    for row, pvalue in zip(tested, holm([row["pvalue"] for row in tested]), strict=True):
        row["holm_pvalue"] = pvalue
        if row["verdict"] not in (SUPPORTED, CONTRADICTED) or pvalue < LEVEL:
            continue
        if row["pvalue"] < LEVEL:
            lost = f"{row['verdict'].capitalize()} before Holm's correction, but not after."
            row["note"] = f"{lost} {row['note']}".strip()
        row["verdict"] = INCONCLUSIVE
    return list(rows)


def bounds(claim: Claim) -> tuple[float, float]:
    """The claim's lower and upper bound. For a ratio these are logarithms, as the claim's values are."""
    scaled = math.log if claim.effect == "ratio" else float
    above = -math.inf if claim.above is None else scaled(claim.above)
    below = math.inf if claim.below is None else scaled(claim.below)
    return above, below


def _weigh(claim: Claim, values: pd.DataFrame, may_test: bool) -> Finding:
    if not np.isfinite(values["value"]).all():
        return Finding(INCONCLUSIVE, note="A value is not finite.", reason="a value is not finite")
    parts = _parts(claim, values)
    above, below = bounds(claim)
    means = {part: float(sample.mean()) for part, sample in parts.items()}
    # The weakest part is the one that comes nearest to breaking the claim, or breaks it by the most.
    smallest = min(means, key=lambda part: min(means[part] - above, below - means[part]))
    unscaled = math.exp if claim.effect == "ratio" else float

    if claim.test == "exact":
        # Nothing is sampled, so there is no test, and the interval is the range of the parts.
        verdict = SUPPORTED if above < means[smallest] < below else CONTRADICTED
        finding = Finding(verdict, means[smallest], min(means.values()), max(means.values()), len(means))
    elif may_test and min(map(len, parts.values())) >= FEWEST_FOR_AN_INTERVAL:
        finding = _by_test(claim, parts, smallest)
    else:
        finding = _untested(claim, [unscaled(value) for value in parts[smallest]])
        finding = replace(finding, effect=means[smallest])
    numbers = {key: unscaled(getattr(finding, key)) for key in ("effect", "low", "high")}
    return replace(finding, part=smallest, **numbers)  # type: ignore[arg-type]


def _untested(claim: Claim, values: Sequence[float]) -> Finding:
    noun = "seed" if claim.across == ("seed",) else "value"
    count = f"one {noun}" if len(values) == 1 else f"{len(values)} {noun}s"
    if len(values) == 1:
        note = f"One {noun} decides nothing."
    else:
        note = f"It is not tested. Its values are {', '.join(f'{value:.3g}' for value in values)}."
    return Finding(INCONCLUSIVE, n=len(values), note=note, reason=f"it has only {count} so far")


def _by_test(claim: Claim, parts: Parts, smallest: str) -> Finding:
    above, below = bounds(claim)
    evidence = {part: weigh(sample, above, below, claim.test, claim.resolution) for part, sample in parts.items()}
    readings = {part: _reading(claim, each.interval) for part, each in evidence.items()}
    tied = [part for part, reading in readings.items() if reading == NO_DIFFERENCE]
    untied = [each for part, each in evidence.items() if part not in tied]

    # The claim is supported only if every part is, so the largest p-value serves without correction. Any single part
    # can contradict the claim, so the smallest p-value is multiplied by the number of parts (Bonferroni).
    support = 1.0 if tied else max(each.inside for each in untied)
    against = len(parts) * min((each.outside for each in untied), default=1.0)
    if tied and set(readings.values()) <= {NO_DIFFERENCE, SUPPORTED}:
        verdict = NO_DIFFERENCE
        one_sided = len(parts) * min(_tie(claim, parts[part]).inside for part in tied)
    else:
        verdict = SUPPORTED if support <= against else CONTRADICTED
        one_sided = min(support, against)

    shown = evidence[smallest].interval
    pvalue = min(1.0, 2 * one_sided)
    finding = Finding(verdict, shown.mean, shown.low, shown.high, shown.n, pvalue=pvalue, samples=parts)
    if len(set(readings.values())) > 1:
        counts = Counter(readings.values())
        listed = ", ".join(f"{counts[each]} {each}" for each in VERDICTS if each in counts)
        finding = finding.noting(f"Its {len(parts)} parts, each by its own interval: {listed}.")
    elif verdict == NO_DIFFERENCE and (shown.low > 0 or shown.high < 0):
        finding = finding.noting("The interval excludes zero, but all of it is within the margin.")
    return finding


def _reading(claim: Claim, interval: Interval) -> str:
    """The verdict of one interval alone."""
    above, below = bounds(claim)
    if claim.margin and -claim.margin < interval.low and interval.high < claim.margin:
        return NO_DIFFERENCE
    if above < interval.low and interval.high < below:
        return SUPPORTED
    return CONTRADICTED if interval.high < above or interval.low > below else INCONCLUSIVE


def _tie(claim: Claim, sample: np.ndarray) -> Evidence:
    margin = claim.margin or 0.0
    return weigh(sample, -margin, margin, claim.test, claim.resolution)


def _given_premises(claim: Claim, metrics: pd.DataFrame, finding: Finding) -> Finding:
    """Note each premise that the run did not meet. The claim does not cover such a run, which cannot contradict it."""
    for premise in claim.premises:
        value = mean_of(metrics, premise.where)
        if value >= premise.at_least:
            continue
        found = "it was not measured" if math.isnan(value) else f"it is {value:.3g}"
        finding = finding.noting(f"The premise is that {premise.text} is at least {premise.at_least:g}, but {found}.")
        if finding.verdict in (CONTRADICTED, INCONCLUSIVE):
            finding = replace(finding, verdict=INCONCLUSIVE, reason="our run did not meet its premise")
    return finding


def _parts(claim: Claim, values: pd.DataFrame) -> Parts:
    keys = [key for key in claim.each if key in values]
    if not keys:
        return {"": values["value"].to_numpy()}
    groups = values.groupby(keys, sort=False)["value"]
    return {", ".join(map(_label, keys, labels)): sample.to_numpy() for labels, sample in groups}


def _label(column: str, value: object) -> str:
    return value if isinstance(value, str) else f"{column} {value:g}"
