"""The conclusions say what the verdicts say, whatever their order."""

import math

import pandas as pd
import pytest
from pydantic import ValidationError

from gmulab.config.claims import Papers
from gmulab.verdicts.conclusions import conclusions

CLAIM = {"text": "", "source": "", "study": "vision", "a": {"model": "a"}, "above": 0}


def papers(*questions):
    claims = {"one": CLAIM, "two": CLAIM | {"datasets": ["cifar10", "cifar10_sample"]}, "three": CLAIM}
    return Papers.model_validate({"paper": {"title": "Paper", "questions": questions, "claims": claims}})


def judged(**verdicts):
    effects = {"supported": 0.25, "contradicted": -0.5, "inconclusive": math.nan, "not run": math.nan}
    rows = [{"claim": name, "verdict": verdict, "effect": effects[verdict]} for name, verdict in verdicts.items()]
    return pd.DataFrame(rows).assign(paper="Paper", measure="difference", data="cifar10_sample")


def test_each_phrase_follows_its_own_verdict():
    question = {"text": "Well?", "claims": {"one": "here ({effect})", "two": "there ({effect})", "three": "so"}}
    (found,) = conclusions(papers(question), judged(three="inconclusive", two="supported", one="contradicted"))
    assert [(answer.opening, *answer.phrases.values()) for answer in found.answers] == [
        ("Yes", "there (+0.250), judged by a sample of CIFAR-10"),
        ("No", "here (-0.500)"),
        ("Undecided", "so"),
    ]


def test_questions_take_their_places_and_need_a_tested_claim():
    questions = [
        {"text": name, "place": -place, "claims": {name: ""}} for place, name in enumerate(["one", "two", "three"])
    ]
    found = conclusions(papers(*questions), judged(one="supported", two="not run", three="supported"))
    assert [each.question for each in found] == ["three", "one"]


@pytest.mark.parametrize(("first", "shown"), [("inconclusive", "one"), ("not run", "two")])
def test_a_repeated_question_stands_in_only_for_one_that_was_not_run(first, shown):
    questions = [{"text": "Well?", "figure": name, "claims": {name: ""}} for name in ("one", "two")]
    (found,) = conclusions(papers(*questions), judged(one=first, two="supported"))
    assert found.figure == shown


def test_a_misspelt_claim_is_refused():
    with pytest.raises(ValidationError, match='did you mean "three"'):
        papers({"text": "", "claims": {"thre": ""}})
