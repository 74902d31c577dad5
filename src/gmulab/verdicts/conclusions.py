"""The summary that opens the report and the README, put together from the verdicts."""

import re
from collections.abc import Iterator, Mapping, Sequence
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
_LAST = 10**6
_FIGURES = re.compile(r" ?(\([^()]*\{[^()]*\)|\{\w+\})")


@dataclass(frozen=True)
class Conclusion:
    """One row of the summary: a `statement`, and those of the claims behind it that got this `verdict`.

    `phrases` maps the name of each such claim to its text. `remark` applies to all of them.
    """

    verdict: str
    statement: str
    phrases: Mapping[str, str]
    remark: str = ""
    figure: str = ""

    @property
    def word(self) -> str:
        return WORDS[self.verdict]

    @property
    def sentence(self) -> str:
        return self.statement if self.statement.endswith((".", "?")) else f"{self.statement}."


@dataclass(frozen=True)
class Summary:
    """The summary of one paper's claims, or of our own.

    `findings` names figures. The summary quotes the first note in the caption of each.
    """

    title: str
    full_title: str
    introduction: str
    conclusions: list[Conclusion]
    untested: str = ""
    findings: tuple[str, ...] = ()


def summaries(papers: Papers, claims: pd.DataFrame) -> Iterator[Summary]:
    """A summary for each paper that has a tested claim, and then one that gathers all our own claims.

    `claims` holds the rows of claims.csv.
    """
    ours: list[tuple[int, Conclusion]] = []
    first = True
    for paper in papers.root.values():
        rows = claims[claims["paper"] == paper.title]
        ours += _conclusions(paper, rows[(rows["origin"] == "ours") & (rows["verdict"] != NOT_RUN)])
        theirs = rows[rows["origin"] == "paper"]
        if (theirs["verdict"] != NOT_RUN).any():
            found = _conclusions(paper, theirs)
            found += _unasked(theirs, {name for _, each in found for name in each.phrases})
            absent = next(filter(wording.text, theirs["absent"]), "")
            untested = f"{absent} {paper.untested}".strip()
            conclusions = _sorted(found)
            introduction = _introduction(theirs, conclusions, "its", explain_scale=first)
            yield Summary(paper.title, paper.full_title, introduction, conclusions, untested)
            first = False
    if ours:
        findings = tuple(paper.finding for paper in papers.root.values() if paper.finding)
        conclusions = _sorted(ours)
        introduction = _introduction(claims[claims["origin"] == "ours"], conclusions, "our", explain_scale=first)
        yield Summary(OURS, "", introduction, conclusions, findings=findings)


def _conclusions(paper: Paper, claims: pd.DataFrame) -> list[tuple[int, Conclusion]]:
    """A conclusion for each verdict among each question's claims, paired with the question's `place` for sorting.

    If several questions have the same text, only one is used: the first with a tested claim, or else the first of all.
    """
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
            if not names:
                continue
            phrases = {name: _phrase(question.claims[name], paper.claims[name], rows[name]) for name in names}
            remarks = {name: _remark(rows[name], usual) for name in names}
            found.append((question.place, _conclusion(verdict, question.text, phrases, remarks, question.figure)))
    return found


def _conclusion(
    verdict: str, statement: str, phrases: Mapping[str, str], remarks: Mapping[str, str], figure: str = ""
) -> Conclusion:
    """Build a conclusion. If all its claims have the same remark, that is given once, after the phrases."""
    first, *others = remarks.values()
    if all(other == first for other in others):
        sentences = {name: _sentence(phrase) for name, phrase in phrases.items()}
        return Conclusion(verdict, statement, sentences, _sentence(first), figure)
    sentences = {name: f"{_sentence(phrase)} {_sentence(remarks[name])}".strip() for name, phrase in phrases.items()}
    return Conclusion(verdict, statement, sentences, figure=figure)


def _unasked(claims: pd.DataFrame, shown: set[str]) -> list[tuple[int, Conclusion]]:
    """Conclusions for a paper's failed or undecided claims that no question names, so that none of them is hidden."""
    left = claims[~claims["claim"].isin(shown) & ~claims["check"]]
    usual = _usual_scale(claims)
    found = []
    for row in left[left["verdict"].isin([CONTRADICTED, INCONCLUSIVE])].itertuples():
        phrases = {row.claim: f"the effect is {_effect(row)}"}
        found.append((_LAST, _conclusion(row.verdict, row.text, phrases, {row.claim: _remark(row, usual)})))
    return found


def _sorted(placed: list[tuple[int, Conclusion]]) -> list[Conclusion]:
    ordered = sorted(placed, key=lambda pair: (list(WORDS).index(pair[1].verdict), pair[0]))
    return [conclusion for _, conclusion in ordered]


def _introduction(claims: pd.DataFrame, conclusions: Sequence[Conclusion], whose: str, explain_scale: bool) -> str:
    counted = claims[~claims["check"]]
    sentences = [f"Of {whose} {len(counted)} claims, {wording.counts_in_words(counted)}."]
    shown = {name for conclusion in conclusions for name in conclusion.phrases}
    if not shown.issuperset(counted["claim"]):
        sentences.append("Only the main ones are below.")
    scale = _usual_scale(claims)
    if scale == "paper":
        sentences.append("They were run at the papers' own scale.")
    elif scale:
        meaning = ", which has smaller networks and shorter training than the papers" if explain_scale else ""
        sentences.append(f"Unless a row says otherwise, they were tested at the reduced {scale} scale{meaning}.")
    exploratory = (counted["exploratory"].map(wording.text).astype(bool) & (counted["verdict"] != NOT_RUN)).sum()
    if exploratory:
        sentences.append(f"The tests of {exploratory} are exploratory, and so weaker evidence.")
    return " ".join(sentences)


def _usual_scale(claims: pd.DataFrame) -> str:
    scales = claims.loc[claims["verdict"] != NOT_RUN, "scale"]
    return scales.mode()[0] if len(scales) else ""


def _phrase(template: str, claim: Claim, row: Any) -> str:
    """Fill the claim's numbers into `template`.

    If the claim was not run, the placeholders are removed instead, along with any parentheses around them.
    """
    if row.verdict == NOT_RUN:
        return _FIGURES.sub("", template)
    phrase = template.replace("{effect}", _effect(row)).replace("{wins}", wording.share_of_wins(row))
    beside = wording.text(row.beside)
    phrase = phrase.replace("{beside}", beside) if beside else phrase.replace("; {beside}", "")
    # If the claim was judged on a substitute for its first-choice dataset, the phrase must say so.
    if claim.datasets and row.data != claim.datasets[0]:
        phrase += f", judged by {readable(row.data)}"
    return phrase


def _remark(row: Any, usual_scale: str) -> str:
    """The scale, if it is not the usual one, and why there is no decision."""
    scale = f"this is at the {row.scale} scale" if row.verdict != NOT_RUN and row.scale != usual_scale else ""
    reason = wording.text(row.reason) if row.verdict in (INCONCLUSIVE, NOT_RUN) else ""
    return ", and ".join(filter(None, [scale, reason]))


def _sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:]}."


def _effect(row: Any) -> str:
    return wording.effect(row, interval=False) or "not finite"
