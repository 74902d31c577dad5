"""What was read from a user's table or folder of images, as text for a terminal."""

from collections.abc import Sequence
from typing import Any

LISTED = 60


def account_text(read: dict[str, Any]) -> str:
    """The text for `read`, which comes from `ParsedTable.describe` or `Images.describe`."""
    classes = [f"{name} ({count:,})" for name, count in read["classes"].items()]
    what = f'rows, to predict "{read["target"]}"' if "target" in read else "images"
    target = f"{len(classes):,} classes: {', '.join(_first(classes))}" if classes else f"Regression: {read['range']}"
    lines = [f"{read['rows']:,} {what}", target, *read["notes"]]
    columns = read.get("columns")
    if columns:
        width = min(32, max(len(name) for name, _, _ in columns))
        lines += [f"Columns used ({len(columns):,}):"]
        lines += [f"  {name:<{width}}  {kind:<8}  {summary}" for name, kind, summary in columns]
    dropped = [f"{name}: {why}" for name, why in read["dropped"].items()]
    if dropped:
        hint = " (--numeric or --categorical keeps a column)" if columns else ""
        lines += [f"Dropped{hint}:", *(f"  {entry}" for entry in (dropped if columns else _first(dropped)))]
    return "\n".join(map(printable, lines))


def printable(text: str) -> str:
    """`text` with its control characters spelt out, so that a file's contents cannot drive the terminal."""
    return "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in text)


def some(words: Sequence[object]) -> str:
    """The first few of `words`, shortened to fit a line."""
    short = [word if len(word) <= 24 else f"{word[:21]}..." for word in map(str, words[:4])]
    return ", ".join(short + ["..."] * (len(words) > 4))


def _first(entries: list[str]) -> list[str]:
    return entries if len(entries) <= LISTED else [*entries[:LISTED], f"and {len(entries) - LISTED:,} more"]
