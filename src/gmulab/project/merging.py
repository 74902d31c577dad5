"""A user's edits to one release's file, made again in the next release's.

Unlike git's merge, this lets an added line stand next to a changed one, as a rule added to the Snakefile does.
"""

from difflib import SequenceMatcher


def carry_edits(old: str, edited: str, new: str, is_workflow: bool) -> str | None:
    """`new` with the changes that turned `old` into `edited`, or None if both change the same lines."""
    base, mine, ours = ([f"{line}\n" for line in text.splitlines()] for text in (old, edited, new))
    changes = SequenceMatcher(None, base, ours, autojunk=False).get_opcodes()
    # From the end, so that earlier positions stay true.
    for kind, start, stop, first, last in reversed(SequenceMatcher(None, base, mine, autojunk=False).get_opcodes()):
        if kind == "equal":
            continue
        lines = mine[first:last]
        unchanged = [
            at + start - low for tag, low, high, at, _ in changes if tag == "equal" and low <= start <= stop <= high
        ]
        if kind == "insert" and is_workflow and "".join(lines).lstrip("\n")[:1].strip():
            at = next((at + min(start - low, end - at) for _, low, high, at, end in changes if start < high), len(ours))
            while at < len(ours) and at and not (ours[at][0].strip() and ours[at - 1] == "\n"):
                at += 1  # A statement of the top level must not split a rule.
            ours[at:at] = ["\n", *lines, "\n"]
        elif unchanged:
            ours[unchanged[0] : unchanged[0] + stop - start] = lines
        elif kind == "insert" and (after := [end for _, _, high, _, end in changes if high == start]):
            ours[after[0] : after[0]] = lines
        else:
            return None
    return "".join(ours)
