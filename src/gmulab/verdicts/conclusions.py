"""The answers that open the report and the README, put together from the verdicts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from gmulab.config.claims import Claim, Papers
from gmulab.report.grids import NOT_RUN
from gmulab.report.labels import readable
from gmulab.verdicts.claims import CONTRADICTED, INCONCLUSIVE, NO_DIFFERENCE, SUPPORTED
from gmulab.verdicts.wording import effect

OPENINGS = {SUPPORTED: "Yes", CONTRADICTED: "No", NO_DIFFERENCE: "No difference", INCONCLUSIVE: "Undecided"}
EFFECTS = "A signed number is a difference in accuracy, on a scale from 0 to 1."


@dataclass(frozen=True)
class Answer:
    """A sentence: its `opening`, and then the `phrases` of the claims that have its `verdict`."""

    verdict: str
    opening: str
    phrases: Mapping[str, str]


@dataclass(frozen=True)
class Conclusion:
    question: str
    answers: list[Answer]
    figure: str


def conclusions(papers: Papers, claims: pd.DataFrame) -> Iterator[Conclusion]:
    """Each question of which some claim was tested, or the first such of one text. `claims` is claims.csv."""
    answered = set()
    asked = [(question, paper) for paper in papers.root.values() for question in paper.questions]
    for question, paper in sorted(asked, key=lambda pair: pair[0].place):
        rows = {row.claim: row for row in claims[claims["paper"] == paper.title].itertuples()}
        tested = {name: text for name, text in question.claims.items() if rows[name].verdict != NOT_RUN}
        phrases = {name: _phrase(text, paper.claims[name], rows[name]) for name, text in tested.items()}
        answers = [
            Answer(verdict, opening, own)
            for verdict, opening in OPENINGS.items()
            if (own := {name: phrase for name, phrase in phrases.items() if rows[name].verdict == verdict})
        ]
        if answers and (paper.title, question.text) not in answered:
            answered.add((paper.title, question.text))
            yield Conclusion(question.text, answers, question.figure)


def _phrase(text: str, claim: Claim, row: Any) -> str:
    phrase = text.replace("{effect}", effect(row, interval=False) or "not finite")
    # A stand-in must not pass for the dataset that the phrase names.
    stood_in = claim.datasets and row.data != claim.datasets[0]
    return f"{phrase}, judged by {readable(row.data)}" if stood_in else phrase
