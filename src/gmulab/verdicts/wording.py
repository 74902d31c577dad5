"""Rows of claims.csv as text, for the table of verdicts, the report and the README."""

import math
from typing import Any

import pandas as pd

from gmulab.report.grids import NOT_RUN, pvalue
from gmulab.report.labels import TASKS, readable
from gmulab.verdicts.claims import FULL_SCALE, VERDICTS


def counts(claims: pd.DataFrame) -> str:
    found = claims.loc[~claims["check"], "verdict"].value_counts()
    return ", ".join(f"{found[verdict]} {verdict}" for verdict in VERDICTS if verdict in found)


def tally(claims: pd.DataFrame) -> list[str]:
    """Sentences that count the verdicts, and explain their asterisks."""
    notes = [f"Of {(~claims['check']).sum()} claims: {counts(claims)}."]
    if reduced := sorted(set(claims.loc[claims["verdict"] != NOT_RUN, "basis"]) - {FULL_SCALE}):
        notes.append(f"* marks a verdict at a {' or a '.join(reduced)}, which the paper's own protocol could overturn.")
    return notes


def cells(claim: Any) -> dict[str, str]:
    ran = claim.verdict != NOT_RUN
    return {
        "Claim": f"Check, not counted: {claim.text}" if claim.check else claim.text,
        "Source": claim.source,
        "Verdict": claim.verdict + ("*" if ran and claim.basis != FULL_SCALE else ""),
        "Needs a": f"{claim.measure} {claim.condition}",
        "Effect [95%]": effect(claim),
        "Weakest part": _names(claim.part),
        "Holm p": "" if math.isnan(claim.holm_pvalue) else pvalue(claim.holm_pvalue),
    }


def data(claim: Any) -> str:
    """The datasets behind a claim, or their number if they are many."""
    names = _names(claim.data)
    return names if names.count(",") < 3 else f"{names.count(',') + 1} datasets"


def remarks(claim: Any) -> str:
    """What a reader must know to weigh a claim."""
    return " ".join(text for text in (claim.note, claim.caveat) if text and isinstance(text, str))


def effect(claim: Any, interval: bool = True) -> str:
    if math.isnan(claim.effect):
        return ""
    sign, size = "+" if claim.measure == "difference" else "", abs(claim.effect)
    form = ".2g" if 0 < size < 0.001 and not sign else f"{sign}.{3 if size < 2 else 2 if size < 10 else 0}f"
    sampled = interval and claim.test != "exact" and not math.isnan(claim.low)
    return f"{claim.effect:{form}}" + (f" [{claim.low:{form}}, {claim.high:{form}}]" if sampled else "")


def _names(keys: object) -> str:
    if not isinstance(keys, str):
        return ""
    return ", ".join(TASKS.get(key) or readable(key).replace("_", " ") for key in keys.split(", "))
