"""The opening says what the verdicts say, whatever their order, and hides none that go against a paper."""

import math

import pandas as pd
import pytest
from pydantic import ValidationError

from gmulab.config.claims import Papers
from gmulab.verdicts.conclusions import summaries

CLAIM = {"text": "", "source": "", "study": "vision", "a": {"model": "a"}, "above": 0}


def papers(*questions):
    claims = {"one": CLAIM, "two": CLAIM | {"datasets": ["cifar10", "cifar10_sample"]}, "three": CLAIM}
    return Papers.model_validate({"paper": {"title": "Paper", "questions": questions, "claims": claims}})


def judged(**verdicts):
    effects = {"supported": 0.25, "contradicted": -0.5, "inconclusive": 0.02, "not run": math.nan}
    reasons = {"inconclusive": "it needs about 9 seeds", "not run": "this run lacked the data"}
    rows = [
        {"claim": name, "text": name, "verdict": each, "effect": effects[each], "reason": reasons.get(each, "")}
        for name, each in verdicts.items()
    ]
    same = {"paper": "Paper", "origin": "paper", "measure": "difference", "data": "cifar10_sample", "scale": "demo"}
    numbers = dict.fromkeys(["low", "high", "pairs"], math.nan)
    return pd.DataFrame(rows).assign(check=False, exploratory="", beside="", absent="", **same, **numbers)


def rows(summary):
    return [(each.word, each.statement, *each.phrases.values(), each.remark) for each in summary.conclusions]


def test_each_phrase_follows_its_own_verdict():
    question = {"text": "So", "claims": {"one": "here ({effect})", "two": "there ({effect})", "three": "far"}}
    (found,) = summaries(papers(question), judged(three="inconclusive", two="supported", one="contradicted"))
    assert rows(found) == [
        ("Holds", "So", "There (+0.250), judged by a sample of CIFAR-10.", ""),
        ("Fails", "So", "Here (-0.500).", ""),
        ("Undecided", "So", "Far.", "It needs about 9 seeds."),
    ]
    assert "1 holds, 1 fails and 1 is undecided" in found.introduction and "reduced demo scale" in found.introduction


def test_what_was_not_run_comes_last_with_its_reason_and_no_figures():
    names = ["one", "two", "three"]
    questions = [
        {"text": name, "place": -n, "claims": {name: "here ({effect}; {wins})"}} for n, name in enumerate(names)
    ]
    (found,) = summaries(papers(*questions), judged(one="supported", two="not run", three="supported"))
    assert [each.statement for each in found.conclusions] == ["three", "one", "two"]
    assert rows(found)[-1] == ("Not run", "two", "Here.", "This run lacked the data.")


def test_a_narrow_question_cannot_hide_a_papers_failed_or_undecided_claim():
    question = {"text": "So", "claims": {"one": "here"}}
    (found,) = summaries(papers(question), judged(one="supported", two="contradicted", three="inconclusive"))
    assert [row[:2] for row in rows(found)] == [("Holds", "So"), ("Fails", "two"), ("Undecided", "three")]


def test_our_claims_are_not_put_in_the_papers_mouth():
    question = {"text": "So", "claims": {"one": "here", "three": "far ({effect}; {beside})"}}
    claims = judged(one="supported", three="contradicted").assign(origin=["paper", "ours"], beside=["", "at a cost"])
    theirs, ours = summaries(papers(question), claims)
    assert rows(theirs) == [("Holds", "So", "Here.", "")]
    assert rows(ours) == [("Fails", "So", "Far (-0.500; at a cost).", "")]


def test_a_summary_says_if_it_counts_more_claims_than_it_shows():
    claims = judged(one="supported", two="supported", three="contradicted").assign(origin=["paper", "ours", "ours"])
    theirs, ours = summaries(papers({"text": "So", "claims": {"one": "here", "two": "there"}}), claims)
    assert "Only the main ones" not in theirs.introduction
    assert "Only the main ones" in ours.introduction


def test_the_reduced_scale_is_explained_once():
    claims = judged(one="supported", two="supported").assign(origin=["paper", "ours"])
    found = summaries(papers({"text": "So", "claims": {"one": "here", "two": "there"}}), claims)
    assert ["smaller networks" in each.introduction for each in found] == [True, False]


@pytest.mark.parametrize(("first", "shown"), [("supported", "one"), ("not run", "two")])
def test_a_repeated_question_stands_in_only_for_one_that_was_not_run(first, shown):
    questions = [{"text": "Well?", "figure": name, "claims": {name: "so"}} for name in ("one", "two")]
    (found,) = summaries(papers(*questions), judged(one=first, two="supported"))
    assert [each.figure for each in found.conclusions] == [shown]


def test_a_misspelt_claim_is_refused():
    with pytest.raises(ValidationError, match='did you mean "three"'):
        papers({"text": "", "claims": {"thre": ""}})
