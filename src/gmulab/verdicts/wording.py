"""Rows of claims.csv as text, for the table of verdicts, the report and the README."""

import math
from typing import Any

import pandas as pd

from gmulab.report.grids import NOT_RUN, pvalue
from gmulab.report.labels import TASKS, readable
from gmulab.verdicts.claims import FULL_SCALE
from gmulab.verdicts.rule import CONTRADICTED, INCONCLUSIVE, NO_DIFFERENCE, SUPPORTED, VERDICTS

# How to say that one claim has a verdict, and that several have.
_VERBS = {
    SUPPORTED: ("holds", "hold"),
    CONTRADICTED: ("fails", "fail"),
    NO_DIFFERENCE: ("shows no difference", "show no difference"),
    INCONCLUSIVE: ("is undecided", "are undecided"),
    NOT_RUN: ("was not run", "were not run"),
}


def text(cell: object) -> str:
    """A cell of claims.csv as text. pandas reads a wholly empty column as NaN, which becomes "" here."""
    return cell if isinstance(cell, str) else ""


def counts(claims: pd.DataFrame) -> str:
    found = claims.loc[~claims["check"], "verdict"].value_counts()
    return ", ".join(f"{found[verdict]} {verdict}" for verdict in VERDICTS if verdict in found)


def counts_in_words(claims: pd.DataFrame) -> str:
    found = claims["verdict"].value_counts()
    parts = [f"{found[verdict]} {_VERBS[verdict][int(found[verdict] > 1)]}" for verdict in VERDICTS if verdict in found]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def sections(claims: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The claims grouped by heading. The claims that we add on a paper's subject get a heading of their own."""
    found = {}
    for title, rows in claims.groupby("paper", sort=False):
        theirs = rows[rows["origin"] == "paper"]
        found[str(title)] = theirs
        found[f"{title}: our further claims" if len(theirs) else str(title)] = rows[rows["origin"] == "ours"]
    return {title: rows for title, rows in found.items() if len(rows)}


def tally(claims: pd.DataFrame) -> list[str]:
    """Sentences that count the verdicts, and explain their asterisks."""
    notes = []
    for origin, whose in (("paper", "the papers' own"), ("ours", "our")):
        own = claims[(claims["origin"] == origin) & ~claims["check"]]
        if len(own):
            notes.append(f"Of {whose} {len(own)} claims: {counts(own)}.")
    reduced = sorted(set(claims.loc[claims["verdict"] != NOT_RUN, "basis"]) - {FULL_SCALE})
    if reduced:
        notes.append(f"* marks a verdict at a {' or a '.join(reduced)}, which the paper's own protocol could overturn.")
    return notes


def cells(claim: Any) -> dict[str, str]:
    ran = claim.verdict != NOT_RUN
    # The verdict "no difference" depends only on the interval, so no p-value is shown for it.
    tested = not math.isnan(claim.holm_pvalue) and claim.verdict != NO_DIFFERENCE
    return {
        "Claim": f"Check, not counted: {claim.text}" if claim.check else claim.text,
        "Source": claim.source,
        "Verdict": claim.verdict + ("*" if ran and claim.basis != FULL_SCALE else ""),
        "Needs a": f"{claim.measure} {claim.condition}",
        "Effect [95%]": effect(claim),
        "Weakest part": _names(claim.part),
        "Across": _across(claim) if ran else "",
        "Holm p": pvalue(claim.holm_pvalue) if tested else "",
    }


def data(claim: Any) -> str:
    """The datasets behind a claim, or their number if they are many."""
    names = _names(claim.data)
    return names if names.count(",") < 3 else f"{names.count(',') + 1} datasets"


def remarks(claim: Any) -> str:
    """What a reader must know to weigh a claim."""
    sentences = [text(claim.note), _wins(claim), text(claim.absent)]
    if text(claim.beside):
        sentences.append(f"Beside that effect: {claim.beside}.")
    if not math.isnan(claim.seeds_needed):
        sentences.append(f"For an 80% chance of a verdict, {claim.reason}.")
    sentences.append(text(claim.caveat))
    if text(claim.exploratory) and claim.verdict != NOT_RUN:
        sentences.append(f"Exploratory: {claim.exploratory}")
    return " ".join(filter(None, sentences))


def effect(claim: Any, interval: bool = True) -> str:
    if math.isnan(claim.effect):
        return ""
    sign = "+" if claim.measure == "difference" else ""
    size = abs(claim.effect)
    ends = [abs(end) for end in (claim.low, claim.high) if interval and not math.isnan(end)]
    if sign and size < 0.01 and min([size, *ends]) < 0.0025:
        # Three decimals would not show on which side of zero, or of a small margin, such an interval ends.
        form = "+.4f"
    elif 0 < size < 0.001:
        form = ".2g"
    else:
        form = f"{sign}.{3 if size < 2 else 2 if size < 10 else 0}f"
    if not ends or claim.test == "exact":
        return f"{claim.effect:{form}}"
    return f"{claim.effect:{form}} [{claim.low:{form}}, {claim.high:{form}}]"


def share_of_wins(claim: Any) -> str:
    return "an unknown share of" if math.isnan(claim.pairs) else f"{claim.wins:.0f} of {claim.pairs:.0f}"


def _across(claim: Any) -> str:
    if claim.test == "exact":
        return claim.unit
    if " and " in claim.unit:
        return f"{claim.unit} ({claim.n})"
    return f"{claim.n} {claim.unit.removesuffix('s') if claim.n == 1 else claim.unit}"


def _wins(claim: Any) -> str:
    if math.isnan(claim.pairs):
        return ""
    if not text(claim.second_unit):
        return f"It is ahead on {share_of_wins(claim)} datasets."
    test = f"one-sided Wilcoxon p = {pvalue(claim.second_pvalue)}, uncorrected"
    return f"Across {claim.second_unit}, as the paper tests, it wins {share_of_wins(claim)} ({test})."


def _names(keys: object) -> str:
    return ", ".join(TASKS.get(key) or readable(key).replace("_", " ") for key in text(keys).split(", ") if key)
