"""Matching the values of new rows to those of training, where the same thing is written in another way."""

import re
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from gmulab.data.tables.categories import spelling_key
from gmulab.data.tables.columns import Column
from gmulab.errors import GmulabError

NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
# How a code such as "007" looks after a program has read it as a number and saved it again: it has no leading zero, and
# no trailing zero after the decimal mark except as in "2.0".
RETYPED = re.compile(r"-?(0|[1-9]\d*)([.,](0|\d*[1-9]))?")
TRUTH = {"true": 1, "false": 0}
# A column without % signs can be read on two scales. If both fit the training range, it takes at least this many values
# to choose between them by their typical size.
FEWEST_TO_COMPARE = 5


def respelt(column: Column, categories: list[str]) -> list[str]:
    """Each category of the new `column` in its spelling from the training `categories`, or unchanged if it is new."""
    spellings = {spelling_key(name): name for name in categories} | {name: name for name in categories}
    by_value = defaultdict(list)
    for name in categories:
        by_value[_value(name)].append(name)
    # If training has "007", leading zeros mean something, and "07" is another code.
    padded = any(re.match(r"0\d", name) for name in categories)
    zeros_lost = not any(re.match(r"0\d", name) for name in column.categories)

    def spelling(name: str) -> str:
        known = spellings.get(name) or spellings.get(spelling_key(name))
        value = _value(name)
        if value is None or (padded and not zeros_lost and not name.endswith(".0")):
            return known or name
        retyped = name in TRUTH or RETYPED.fullmatch(name if padded else name.lstrip("0") or "0")
        if known or not retyped:
            return known or name
        same = by_value.get(value, [name])
        if len(same) > 1:
            raise GmulabError(
                f'"{name}" in the column "{column.name}" could be "{same[0]}" or "{same[1]}", which training told '
                "apart. Save the column as text, spelt as it was in training."
            )
        return same[0]

    return list(map(spelling, column.categories))


def _value(name: str) -> Decimal | None:
    if name in TRUTH:
        return Decimal(TRUTH[name])
    return Decimal(name.replace(",", ".")) if NUMBER.fullmatch(name) else None


def match_percentages(column: Column, trained: Mapping[str, Any]) -> str | None:
    """If only one of the two files has % signs, put `column` on the scale of training. Returns a note on how.

    A percentage is read as a fraction, and a bare number may be either: 12% is typed as 12, and stored as 0.12.
    """
    has_sign = "%" in column.unit
    sizes = np.abs(column.known[column.known != 0])
    if has_sign == ("%" in trained["unit"]) or not len(sizes):
        return None
    low, high = trained["range"]
    margin = (high - low) / 10
    factors = [1, 100 if has_sign else 0.01]
    fitting = [f for f in factors if np.mean(np.abs(f * column.known - (low + high) / 2) <= 6 * margin) >= 0.8]
    if len(fitting) != 1 and (not fitting or len(sizes) >= FEWEST_TO_COMPARE):
        typical = trained["sizes"][1] if "sizes" in trained else max(-low, high) / 2
        fitting = [f for f in factors if abs(np.log10(f * np.median(sizes) / typical)) < 0.5]
    if len(fitting) != 1:
        now, then = ("% signs", "none") if has_sign else ("no % signs", "them")
        raise GmulabError(
            f'the column "{column.name}" has {now}, but it had {then} in training, and its values do not show whether '
            "12% is 12 or 0.12. Write it as it was in training."
        )
    column.data = fitting[0] * column.data
    bare = "0.12" if fitting[0] == 1 else "12"
    where = "Training" if has_sign else "This file"
    return f'{where} has no % signs in the column "{column.name}". By its values, {bare} there stands for 12%.'
