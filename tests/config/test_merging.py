import pytest
from hypothesis import given
from hypothesis import strategies as st

from gmulab.project.merging import carry_edits

EDITS = st.dictionaries(st.integers(0, 9), st.sampled_from(["", "{0} changed\n", "{0}\n{0} added\n"]))


def edited(edits):
    return "".join(edits.get(line, "{0}\n").format(f"line {line}") for line in range(10))


@given(EDITS, EDITS)
def test_edits_to_different_lines_are_all_made(mine, ours):
    ours = {line: edit for line, edit in ours.items() if not {line - 1, line, line + 1} & set(mine)}
    assert carry_edits(edited({}), edited(mine), edited(ours), is_workflow=False) == edited(mine | ours)


def test_edits_to_one_line_conflict():
    assert carry_edits("a\nb\n", "a\nmine\n", "a\nours\n", is_workflow=False) is None


@pytest.mark.parametrize(
    ("mine", "merged"),
    [
        ("rule a:\n  old\n  mine\n\nrule b:\n  old\n", "rule a:\n  new\n  mine\n\nrule b:\n  new\n  more\n"),
        (
            "rule a:\n  old\n\nrule b:\n  old\nrule c:\n  c\n",
            "rule a:\n  new\n\nrule b:\n  new\n  more\nrule c:\n  c\n",
        ),
        ("rule a:\n  old\nrule c:\n  c\n\nrule b:\n  old\n", "rule a:\n  new\nrule c:\n  c\nrule b:\n  new\n  more\n"),
    ],
)
def test_an_added_input_or_rule_may_stand_next_to_a_changed_line(mine, merged):
    old, new = "rule a:\n  old\n\nrule b:\n  old\n", "rule a:\n  new\n\nrule b:\n  new\n  more\n"
    assert carry_edits(old, mine, new, is_workflow=True).split() == merged.split()
