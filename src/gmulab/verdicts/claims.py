"""claims.csv: a verdict on each claim. docs/verdicts.md gives the rule."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gmulab.errors import GmulabError
from gmulab.frames import read_csv, write_csv
from gmulab.plan.claims import Claim, Papers
from gmulab.plan.record import METRICS, read_record
from gmulab.stats.bounds import weigh
from gmulab.stats.paired import holm
from gmulab.verdicts.effects import effects, relevant

LEVEL = 0.05
SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_RUN = VERDICTS = "supported", "contradicted", "inconclusive", "not run"
FULL_SCALE = "paper scale"
COLUMNS = (
    "paper", "claim", "text", "source", "verdict", "basis", "measure", "condition", "effect", "low", "high", "n",
    "part", "test", "pvalue", "holm_pvalue", "study", "data", "note",
)  # fmt: skip


@dataclass(frozen=True)
class Finding:
    """The `verdict` that stands if the `pvalue`, where there is one, survives correction."""

    verdict: str
    effect: float = math.nan
    low: float = math.nan
    high: float = math.nan
    n: int = 0
    part: str = ""
    pvalue: float = math.nan
    note: str = ""


def claims(scale: str, studies: Sequence[str], papers: Mapping[str, Any]) -> None:
    results = {name: (read_csv(Path("results", scale, name, METRICS)), read_record(scale, name)) for name in studies}
    rows = []
    for key, paper in Papers.model_validate(papers).root.items():
        try:
            found = [_row(name, claim, results) for name, claim in paper.claims.items()]
        except GmulabError as error:
            raise GmulabError(f"config/claims.yaml, under {key}: {error}") from error
        rows += [{"paper": paper.title, **row} for row in corrected(found)]
    write_csv(pd.DataFrame(rows, columns=list(COLUMNS)), Path("results", scale, "claims.csv"))


def corrected(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """`rows`, of which those that were tested are inconclusive unless they pass Holm's correction together."""
    tested = [row for row in rows if not math.isnan(row["pvalue"])]
    for row, pvalue in zip(tested, holm([row["pvalue"] for row in tested]), strict=True):
        row.update(holm_pvalue=pvalue, verdict=row["verdict"] if pvalue < LEVEL else INCONCLUSIVE)
    return list(rows)


def judge(claim: Claim, found: pd.DataFrame) -> Finding:
    """What the effects `found` say of `claim`, before any correction for the other claims."""
    if found.empty:
        return Finding(NOT_RUN, note="The results that it needs were not run.")
    if not np.isfinite(found["value"]).all():
        return Finding(INCONCLUSIVE, note="A value is not finite.")
    keys = [key for key in claim.each if key in found]
    groups = found.groupby(keys, sort=False)["value"] if keys else [((), found["value"])]
    parts = {", ".join(map(_label, keys, values)): sample.to_numpy() for values, sample in groups}
    there, back = (math.log, math.exp) if claim.effect == "ratio" else (float, float)
    above = -math.inf if claim.above is None else there(claim.above)
    below = math.inf if claim.below is None else there(claim.below)
    finding = (_exactly if claim.test == "exact" else _by_test)(claim, parts, above, below)
    return replace(finding, effect=back(finding.effect), low=back(finding.low), high=back(finding.high))


def _exactly(claim: Claim, parts: Mapping[str, np.ndarray], above: float, below: float) -> Finding:
    values = {part: float(sample.mean()) for part, sample in parts.items()}
    part = min(values, key=lambda part: min(values[part] - above, below - values[part]))
    verdict = SUPPORTED if above < values[part] < below else CONTRADICTED
    note = "Nothing is sampled, so there is no test, and the interval is the range of the parts."
    return Finding(verdict, values[part], min(values.values()), max(values.values()), len(values), part, note=note)


def _by_test(claim: Claim, parts: Mapping[str, np.ndarray], above: float, below: float) -> Finding:
    if lone := [part for part, sample in parts.items() if len(sample) == 1]:
        return Finding(INCONCLUSIVE, parts[lone[0]][0], n=1, part=lone[0], note="One value cannot be tested.")
    test: Any = claim.test
    evidence = {part: weigh(sample, above, below, test, claim.resolution) for part, sample in parts.items()}
    part, weakest = max(evidence.items(), key=lambda item: item[1].inside)
    # Support needs every part, which needs no correction. Any one part can contradict, which does.
    support, against = weakest.inside, len(parts) * min(each.outside for each in evidence.values())
    mean, pvalue = weakest.interval, min(1.0, 2 * support, 2 * against)
    return Finding(
        SUPPORTED if support <= against else CONTRADICTED, mean.mean, mean.low, mean.high, mean.n, part, pvalue
    )


def _row(name: str, claim: Claim, results: Mapping[str, tuple[pd.DataFrame, Mapping[str, Any]]]) -> dict[str, Any]:
    measure = claim.effect if claim.b else "value"
    declared = {"claim": name, **claim.model_dump(include={"text", "source", "study", "test"})}
    declared |= {"measure": measure, "condition": _condition(claim)}
    if claim.study not in results:
        return {**declared, **asdict(Finding(NOT_RUN, note=f"The study {claim.study} was not run."))}
    metrics, record = results[claim.study]
    if record["scale"] == "smoke":
        return {**declared, **asdict(Finding(NOT_RUN, note="The smoke scale gives no verdicts."))}
    rows = relevant(claim, metrics)
    finding = judge(claim, effects(claim, rows))
    if finding.verdict == NOT_RUN:
        return {**declared, **asdict(finding)}
    return {**declared, **asdict(finding), "basis": _basis(record), "data": ", ".join(rows["dataset"].unique())}


def _basis(record: Mapping[str, Any]) -> str:
    if record["scale"] != "paper":
        return f"reduced scale ({record['scale']})"
    return "reduced or changed paper scale" if record["differences"] or record["exclude"] else FULL_SCALE


def _condition(claim: Claim) -> str:
    if claim.above is not None and claim.below is not None:
        return f"{claim.above:g} to {claim.below:g}"
    return f"below {claim.below:g}" if claim.above is None else f"above {claim.above:g}"


def _label(column: str, value: object) -> str:
    return value if isinstance(value, str) else f"{column} {value:g}"
