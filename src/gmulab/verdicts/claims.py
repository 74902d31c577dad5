"""claims.csv: a verdict on each claim. docs/verdicts.md gives the rule."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gmulab.config.claims import Claim, Papers
from gmulab.data.frames import read_csv, write_csv
from gmulab.engine import steps
from gmulab.engine.metrics import read_provenance
from gmulab.errors import GmulabError
from gmulab.report.grids import NOT_RUN
from gmulab.report.labels import heading
from gmulab.stats.bounds import Evidence, weigh
from gmulab.stats.paired import holm
from gmulab.verdicts.effects import NoMatch, effects

LEVEL = 0.05
SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
NO_DIFFERENCE = "no difference"
VERDICTS = SUPPORTED, CONTRADICTED, NO_DIFFERENCE, INCONCLUSIVE, NOT_RUN
FULL_SCALE = "paper scale"
COLUMNS = (
    "paper", "claim", "text", "source", "verdict", "basis", "measure", "condition", "effect", "low", "high", "n",
    "part", "test", "pvalue", "holm_pvalue", "study", "data", "note", "caveat", "family", "check",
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
    data: str = ""
    note: str = ""


def claims(metrics: Sequence[str], papers: Mapping[str, Any], out: str) -> None:
    results = {file.parent.name: (read_csv(file), read_provenance(file.parent)) for file in map(Path, metrics)}
    rows = []
    for key, paper in Papers.model_validate(papers).root.items():
        found = [_row(f"{key}.claims.{name}", claim, results) | {"claim": name} for name, claim in paper.claims.items()]
        families = defaultdict(list)
        for row in found:
            families[row["family"], row["check"] and row["claim"]].append(row)
        for family in families.values():
            corrected(family)
        found.sort(key=lambda row: (row["check"], VERDICTS.index(row["verdict"])))
        rows += [{"paper": paper.title, **row} for row in found]
    write_csv(pd.DataFrame(rows, columns=list(COLUMNS)), Path(out))


def corrected(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """`rows`, of which those that were tested are inconclusive unless they pass Holm's correction together."""
    tested = [row for row in rows if not math.isnan(row["pvalue"])]
    for row, pvalue in zip(tested, holm([row["pvalue"] for row in tested]), strict=True):
        if row["pvalue"] < LEVEL <= pvalue:
            row["note"] = (
                f"{row['verdict'].capitalize()} before Holm's correction, but not after. {row['note']}".strip()
            )
        row.update(holm_pvalue=pvalue, verdict=row["verdict"] if pvalue < LEVEL else INCONCLUSIVE)
    return list(rows)


def judge(claim: Claim, metrics: pd.DataFrame, awaited: Collection[str] = ()) -> Finding:
    """What a study's `metrics` say of `claim`, before any correction for the other claims.

    The `awaited` datasets lack some of their declared seeds. Testing now and again later would add false findings.
    """
    try:
        found = effects(claim, metrics)
    except NoMatch as reason:
        return Finding(NOT_RUN, note=str(reason))
    if unfinished := [dataset for dataset in found.datasets if dataset in awaited]:
        return Finding(NOT_RUN, note=f"Only some seeds have been run on {', '.join(map(heading, unfinished))}.")
    finding, notes = _weigh_parts(claim, found.values), []
    if unbounded := int(found.values["unbounded"].sum()):
        notes.append(f"In {unbounded} of {len(found.values)} values, no width that was tried reached {claim.reach:g}.")
        finding = replace(finding, verdict=INCONCLUSIVE, pvalue=1.0) if finding.verdict == SUPPORTED else finding
    if found.absent:
        notes.append(f"Not run, so not counted: {', '.join(found.absent)}.")
    return replace(finding, data=", ".join(found.datasets), note=" ".join(filter(None, [finding.note, *notes])))


def _weigh_parts(claim: Claim, found: pd.DataFrame) -> Finding:
    if not np.isfinite(found["value"]).all():
        return Finding(INCONCLUSIVE, note="A value is not finite.")
    keys = [key for key in claim.each if key in found]
    groups = found.groupby(keys, sort=False)["value"] if keys else [((), found["value"])]
    parts = {", ".join(map(_label, keys, values)): sample.to_numpy() for values, sample in groups}
    there, back = (math.log, math.exp) if claim.effect == "ratio" else (float, float)
    above = -math.inf if claim.above is None else there(claim.above)
    below = math.inf if claim.below is None else there(claim.below)
    if claim.test == "exact":
        finding = _exactly(parts, above, below)
    else:
        test = partial(weigh, test=claim.test, resolution=claim.resolution)
        finding = _by_test(parts, partial(test, above=above, below=below))
        if claim.margin and finding.n > 1:
            # A tie with any one part would do, which needs the same correction as a contradiction.
            tie = 2 * len(parts) * test(parts[finding.part], -claim.margin, claim.margin).inside
            finding = replace(finding, verdict=NO_DIFFERENCE, pvalue=tie) if tie < finding.pvalue else finding
    return replace(finding, effect=back(finding.effect), low=back(finding.low), high=back(finding.high))


def _exactly(parts: Mapping[str, np.ndarray], above: float, below: float) -> Finding:
    """Nothing is sampled, so there is no test, and the interval is the range of the parts."""
    values = {part: float(sample.mean()) for part, sample in parts.items()}
    part = min(values, key=lambda part: min(values[part] - above, below - values[part]))
    verdict = SUPPORTED if above < values[part] < below else CONTRADICTED
    return Finding(verdict, values[part], min(values.values()), max(values.values()), len(values), part)


def _by_test(parts: Mapping[str, np.ndarray], test: Callable[[np.ndarray], Evidence]) -> Finding:
    if lone := [part for part, sample in parts.items() if len(sample) == 1]:
        return Finding(INCONCLUSIVE, parts[lone[0]][0], n=1, part=lone[0], note="One value cannot be tested.")
    evidence = {part: test(sample) for part, sample in parts.items()}
    part, weakest = max(evidence.items(), key=lambda item: item[1].inside)
    # Support needs every part, which needs no correction. Any one part can contradict, which does.
    support, against = weakest.inside, len(parts) * min(each.outside for each in evidence.values())
    mean, pvalue = weakest.interval, min(1.0, 2 * support, 2 * against)
    return Finding(
        SUPPORTED if support <= against else CONTRADICTED, mean.mean, mean.low, mean.high, mean.n, part, pvalue
    )


def _row(key: str, claim: Claim, results: Mapping[str, tuple[pd.DataFrame, Mapping[str, Any]]]) -> dict[str, Any]:
    declared = claim.model_dump(include={"text", "source", "study", "test", "caveat", "family", "check"})
    declared |= {"measure": claim.effect if claim.b else "value", "condition": _condition(claim)}
    if claim.study not in results:
        return declared | asdict(Finding(NOT_RUN, note=f"The study {claim.study} was not run."))
    metrics, record = results[claim.study]
    if record["scale"] == "smoke":
        return declared | asdict(Finding(NOT_RUN, note="The smoke scale gives no verdicts."))
    try:
        finding = judge(claim, metrics, record.get("awaited", ()))
    except GmulabError as error:
        raise GmulabError(f'config/claims.yaml: "{key}": {error}') from error
    return declared | asdict(finding) | {"basis": "" if finding.verdict == NOT_RUN else _basis(record)}


def _basis(record: Mapping[str, Any]) -> str:
    if record["scale"] != "paper":
        return f"reduced scale ({record['scale']})"
    return "reduced or changed paper scale" if record["differences"] or record["exclude"] else FULL_SCALE


def _condition(claim: Claim) -> str:
    if claim.above is not None and claim.below is not None:
        return f"from {claim.above:g} to {claim.below:g}"
    bound = f"below {claim.below:g}" if claim.above is None else f"above {claim.above:g}"
    return f"{bound} (within {claim.margin:g} is no difference)" if claim.margin else bound


def _label(column: str, value: object) -> str:
    return value if isinstance(value, str) else f"{column} {value:g}"


if __name__ == "__main__":
    steps.main("metrics", "out")
