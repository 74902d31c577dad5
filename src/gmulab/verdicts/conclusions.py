"""The summary that opens the report and the README, put together from the verdicts."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gmulab.config.claims import Claim, Paper, Papers, Question
from gmulab.report.grids import NOT_RUN
from gmulab.report.labels import readable
from gmulab.verdicts import wording
from gmulab.verdicts.rule import CONTRADICTED, INCONCLUSIVE, NO_DIFFERENCE, SUPPORTED

WORDS = {
    SUPPORTED: "Holds",
    CONTRADICTED: "Fails",
    NO_DIFFERENCE: "No difference",
    INCONCLUSIVE: "Undecided",
    NOT_RUN: "Not run",
}
EFFECTS = "A signed number is a difference in accuracy, on a scale from 0 to 1. On tables it is balanced accuracy."
OURS = "Our own findings"
_FIGURES = re.compile(r" ?(\([^()]*\{[^()]*\)|\{\w+\})")


@dataclass(frozen=True)
class Conclusion:
    """A `statement`, with a phrase for each of its claims that has this `verdict`."""

    verdict: str
    statement: str
    phrases: Mapping[str, str]
    figure: str = ""

    @property
    def word(self) -> str:
        return WORDS[self.verdict]

    @property
    def sentence(self) -> str:
        return self.statement if self.statement.endswith((".", "?")) else f"{self.statement}."


@dataclass(frozen=True)
class Summary:
    """What we say of one paper, or of our own claims. `findings` names figures whose first note it quotes."""

    title: str
    full_title: str
    introduction: str
    conclusions: list[Conclusion]
    untested: str = ""
    findings: tuple[str, ...] = ()


def summaries(papers: Papers, claims: pd.DataFrame) -> Iterator[Summary]:
    """One for each paper, and then one for our claims from all the groups. `claims` is claims.csv."""
    ours: list[tuple[int, Conclusion]] = []
    for paper in papers.root.values():
        rows = claims[claims["paper"] == paper.title]
        ours += _conclusions(paper, rows[(rows["origin"] == "ours") & (rows["verdict"] != NOT_RUN)])
        theirs = rows[rows["origin"] == "paper"]
        if (theirs["verdict"] != NOT_RUN).any():
            found = _conclusions(paper, theirs)
            found += _unasked(theirs, {name for _, each in found for name in each.phrases})
            yield Summary(paper.title, paper.full_title, _introduction(theirs, "its"), _sorted(found), paper.untested)
    if ours:
        findings = tuple(paper.finding for paper in papers.root.values() if paper.finding)
        introduction = _introduction(claims[claims["origin"] == "ours"], "our")
        yield Summary(OURS, "", introduction, _sorted(ours), findings=findings)


def _conclusions(paper: Paper, claims: pd.DataFrame) -> list[tuple[int, Conclusion]]:
    """Each question's conclusions, with its place. Of questions with one text, the first that was tested counts."""
    rows = {row.claim: row for row in claims.itertuples()}

    def is_tested(question: Question) -> bool:
        return any(rows[name].verdict != NOT_RUN for name in question.claims if name in rows)

    chosen: dict[str, Question] = {}
    for question in paper.questions:
        if question.text not in chosen or (is_tested(question) and not is_tested(chosen[question.text])):
            chosen[question.text] = question
    usual = _usual_scale(claims)
    found = []
    for question in chosen.values():
        for verdict in WORDS:
            names = [name for name in question.claims if name in rows and rows[name].verdict == verdict]
            phrases = {name: _phrase(question.claims[name], paper.claims[name], rows[name], usual) for name in names}
            if phrases:
                found.append((question.place, Conclusion(verdict, question.text, phrases, question.figure)))
    return found


def _unasked(claims: pd.DataFrame, shown: set[str]) -> list[tuple[int, Conclusion]]:
    """A paper's claims that fail or are undecided are shown even if no question names them, so that none is hidden."""
    left = claims[
        ~claims["claim"].isin(shown) & ~claims["check"] & claims["verdict"].isin([CONTRADICTED, INCONCLUSIVE])
    ]
    return [
        (1000, Conclusion(row.verdict, row.text, {row.claim: _with_reason(f"The effect is {_effect(row)}", row)}))
        for row in left.itertuples()
    ]


def _sorted(placed: list[tuple[int, Conclusion]]) -> list[Conclusion]:
    ordered = sorted(placed, key=lambda pair: (list(WORDS).index(pair[1].verdict), pair[0]))
    return [conclusion for _, conclusion in ordered]


def _introduction(claims: pd.DataFrame, whose: str) -> str:
    counted = claims[~claims["check"]]
    sentences = [f"Of {whose} {len(counted)} claims, {wording.counts_in_words(counted)}."]
    scale = _usual_scale(claims)
    if scale == "paper":
        sentences.append("They were run at the papers' own scale.")
    elif scale:
        sentences.append(f"The runs are at the reduced {scale} scale, unless a row says otherwise.")
    sentences += [text for text in counted["absent"] if wording.text(text)][:1] if whose == "its" else []
    exploratory = (counted["exploratory"].map(wording.text).astype(bool) & (counted["verdict"] != NOT_RUN)).sum()
    if exploratory:
        sentences.append(f"{exploratory} of the tests {'is' if exploratory == 1 else 'are'} exploratory.")
    return " ".join(sentences)


def _usual_scale(claims: pd.DataFrame) -> str:
    scales = claims.loc[claims["verdict"] != NOT_RUN, "scale"]
    return scales.mode()[0] if len(scales) else ""


def _phrase(template: str, claim: Claim, row: Any, usual_scale: str) -> str:
    """`template` with its figures, or without the brackets that would hold them."""
    if row.verdict == NOT_RUN:
        return _with_reason(_FIGURES.sub("", template), row)
    phrase = template.replace("{effect}", _effect(row)).replace("{wins}", wording.share_of_wins(row))
    beside = wording.text(row.beside)
    phrase = phrase.replace("{beside}", beside) if beside else phrase.replace("; {beside}", "")
    # A stand-in must not pass for the dataset that the phrase names.
    if claim.datasets and row.data != claim.datasets[0]:
        phrase += f", judged by {readable(row.data)}"
    if row.scale != usual_scale:
        phrase += f", at the {row.scale} scale"
    return _with_reason(phrase, row)


def _with_reason(phrase: str, row: Any) -> str:
    reason = wording.text(row.reason)
    if reason and row.verdict in (INCONCLUSIVE, NOT_RUN):
        phrase = f"{phrase}: {reason}"
    return f"{phrase[:1].upper()}{phrase[1:]}."


def _effect(row: Any) -> str:
    return wording.effect(row, interval=False) or "not finite"
