"""claims.csv: a row for each claim, with its verdict and what a reader needs to weigh it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from gmulab.config.claims import Claim, Paper, Papers
from gmulab.engine.metrics import largest_first, read_provenance, study_of
from gmulab.errors import GmulabError
from gmulab.frames import read_csv, write_csv
from gmulab.report.grids import NOT_RUN
from gmulab.verdicts import context
from gmulab.verdicts.effects import NO_DATA
from gmulab.verdicts.needed import decide
from gmulab.verdicts.rule import VERDICTS, Finding, judge

FULL_SCALE = "paper scale"
COLUMNS = (
    "paper", "claim", "text", "source", "verdict", "basis", "measure", "condition", "effect", "low", "high", "n",
    "part", "test", "pvalue", "holm_pvalue", "study", "data", "note", "caveat", "family", "check",
    "origin", "unit", "exploratory", "seeds_needed", "reason", "scale", "evidence", "beside", "absent",
    "pairs", "wins", "losses", "second_unit", "second_pvalue",
)  # fmt: skip
_COUNTS = ("seeds_needed", "pairs", "wins", "losses")

Row = dict[str, Any]


@dataclass(frozen=True)
class Gathered:
    """One study's metrics from the folder `name`, with their provenance as `made`.

    Recorded results may have several folders for one study, each from a different scale.
    """

    name: str
    metrics: pd.DataFrame
    made: Mapping[str, Any]


def claims(metrics: Sequence[str], papers: Mapping[str, Any], out: str) -> None:
    files = {file.parent.name: file for file in map(Path, metrics)}
    made = {name: read_provenance(file.parent) for name, file in files.items()}
    results = [Gathered(name, read_csv(files[name]), made[name]) for name in largest_first(made)]
    rows = [row for key, paper in Papers.model_validate(papers).root.items() for row in _group(key, paper, results)]
    table = pd.DataFrame(rows, columns=list(COLUMNS))
    write_csv(table.astype(dict.fromkeys(_COUNTS, "Int64")), Path(out))


def _group(key: str, paper: Paper, results: Sequence[Gathered]) -> list[Row]:
    rows = []
    families = defaultdict(list)
    for name, claim in paper.claims.items():
        try:
            row = _declared(claim) | _found(claim, results)
        except GmulabError as error:
            raise GmulabError(f'config/claims.yaml: "{key}.claims.{name}": {error}') from error
        row |= {"paper": paper.title, "claim": name, "origin": claim.origin or paper.origin}
        rows.append(row)
        families[claim.family, claim.check and name].append((claim, row))
    for family in families.values():
        decide(family)
    return sorted(rows, key=lambda row: (row["origin"] != "paper", row["check"], VERDICTS.index(row["verdict"])))


def _declared(claim: Claim) -> Row:
    copied = {"text", "source", "study", "test", "caveat", "exploratory", "family", "check"}
    derived = {"measure": claim.effect if claim.b else "value", "condition": _condition(claim)}
    return claim.model_dump(include=copied) | derived | {"unit": context.unit(claim)}


def _found(claim: Claim, results: Sequence[Gathered]) -> Row:
    own = [each for each in results if study_of(each.name) == claim.study]
    if not own:
        return vars(Finding(NOT_RUN, note=f"The study {claim.study} was not run.", reason="its study was left out"))
    own = [each for each in own if each.made["scale"] != "smoke"]
    if not own:
        return vars(Finding(NOT_RUN, note="The smoke scale gives no verdicts.", reason="this scale is only a test"))
    findings = [(judge(claim, each.metrics, each.made.get("awaited", ())), each) for each in own]
    ran = [(finding, each) for finding, each in findings if finding.verdict != NOT_RUN]
    if not ran:
        finding, smallest = findings[-1]
        return vars(replace(finding, reason=NO_DATA) if smallest.made.get("exclude") else finding)

    # The largest scale that has enough seeds decides, whatever the others show.
    testable = [(finding, each) for finding, each in ran if finding.samples or claim.test == "exact"]
    finding, deciding = (testable or ran)[0]
    for other, each in ran:
        if each is not deciding:
            values = "one value" if other.n == 1 else f"{other.n} values"
            finding = finding.noting(f"At the {each.made['scale']} scale, from {values}, it is {other.effect:.3f}.")
    return vars(finding) | {
        "study": deciding.name,
        "scale": deciding.made["scale"],
        "basis": _basis(deciding.made),
        "evidence": claim.evidence and claim.evidence + deciding.name.removeprefix(claim.study),
        "beside": context.beside(claim, deciding.metrics),
        "absent": context.absent(claim, deciding.made),
        **context.wins(claim, deciding.metrics),
    }


def _basis(record: Mapping[str, Any]) -> str:
    if record["scale"] != "paper":
        return f"reduced scale ({record['scale']})"
    return "reduced or changed paper scale" if record["differences"] or record["exclude"] else FULL_SCALE


def _condition(claim: Claim) -> str:
    if claim.above is not None and claim.below is not None:
        return f"from {claim.above:g} to {claim.below:g}"
    bound = f"below {claim.below:g}" if claim.above is None else f"above {claim.above:g}"
    return f"{bound} (within {claim.margin:g} is no difference)" if claim.margin else bound
