"""A three-way merge, which applies a user's edits of one release's file to the next release's version of it.

Unlike git's merge, this accepts an added line next to a changed one, as when a rule is added to the Snakefile.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class _Block(NamedTuple):
    """The lines from `start` to `stop` of the old text, which became those from `new_start` to `new_stop`."""

    kind: str
    start: int
    stop: int
    new_start: int
    new_stop: int


def carry_edits(old: str, edited: str, new: str, is_workflow: bool) -> str | None:
    """`new` with the changes that turned `old` into `edited`, or None if both change the same lines."""
    released = _blocks(old, new)
    merged = _lines(new)
    # Apply the edits from last to first, so that the positions of the earlier ones stay valid.
    for edit in reversed(_blocks(old, edited)):
        if edit.kind == "equal":
            continue
        lines = _lines(edited)[edit.new_start : edit.new_stop]
        is_unindented = bool("".join(lines).lstrip("\n")[:1].strip())
        if edit.kind == "insert" and is_workflow and is_unindented:
            gap = _between_rules(edit.start, released, merged)
            merged[gap:gap] = ["\n", *lines, "\n"]
            continue
        at = _place(edit, released)
        if at is None:
            return None
        merged[at : at + edit.stop - edit.start] = lines
    return "".join(merged)


def _place(edit: _Block, released: Sequence[_Block]) -> int | None:
    """Where `edit` starts in the new text, or None if the release has changed its lines."""
    for block in released:
        if block.kind == "equal" and block.start <= edit.start and edit.stop <= block.stop:
            return block.new_start + edit.start - block.start
    for block in released:
        if edit.kind == "insert" and block.stop == edit.start:
            return block.new_stop
    return None


def _between_rules(line: int, released: Sequence[_Block], merged: Sequence[str]) -> int:
    """Where to insert a top-level statement that the user added at `line` of the old text.

    This is the first position in `merged`, at or after that line's new place, that is not inside a rule.
    """
    block = next((block for block in released if line < block.stop), None)
    at = min(block.new_start + line - block.start, block.new_stop) if block else len(merged)
    while 0 < at < len(merged) and not (merged[at][0].strip() and merged[at - 1] == "\n"):
        at += 1
    return at


def _blocks(old: str, new: str) -> list[_Block]:
    return [_Block(*codes) for codes in SequenceMatcher(None, _lines(old), _lines(new), autojunk=False).get_opcodes()]


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.splitlines()]
