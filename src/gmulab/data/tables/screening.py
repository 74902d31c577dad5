"""Columns that a model should not see."""

import re

import numpy as np

from gmulab.data.tables.columns import FEW, Column

INDEX = r"(row|orig(inal)?|old|sample|record|case|df)?[\W_]?(index|idx)|(^|[\W_])row[\W_]?(number|num|no|names?)?"
ID_NAME = re.compile(rf"(?i:(^|[\W_])(id|uuid|key)$|^({INDEX}|no|nr|#)[.\d]*$|[\W_]row ?(number|no)?$)|[a-z](Id|ID)$")
# What pandas, R and Dask call an index that had no name.
SAVED_INDEX = re.compile(r"(?i)unnamed:? ?_?[\d.]+(_level_\d+)?|level_\d+|__\w*index\w*__|\.\.\.\d+")


def reason_to_drop(column: Column, *, first: bool, row_names: bool) -> str | None:
    is_category = column.kind == "category"
    row_names = row_names or bool(SAVED_INDEX.fullmatch(column.name))
    if not row_names and _plainly_useful(column):
        return None
    values = column.known
    if not len(values):
        return "empty"
    # A box that is either ticked or left blank has one value, but still tells rows apart.
    if not np.count_nonzero(values != values[0]) and (not is_category or len(values) == len(column.data)):
        return "constant"
    whole = column.kind == "number" and values[0] % 1 == 0 and (values == values.round()).all()
    if not (whole or is_category or row_names):
        return None
    if is_category:
        distinct = len(column.seen)
    else:
        rising = np.sort(values)
        distinct = 1 + int(np.count_nonzero(rising[1:] > rising[:-1]))
    if row_names and ((whole and distinct > 2) or distinct == len(values)):
        return "saved row index"
    mostly_distinct = distinct > len(values) / 2 and (distinct > FEW or distinct == len(column.data))
    if is_category and (mostly_distinct or distinct > 100):
        words = np.mean([word.count(" ") + 1 for word in column.categories])
        return "free text" if words >= (3 if mostly_distinct else 6) else "identifier" if mostly_distinct else None
    numbered = whole and mostly_distinct and distinct == len(values) and _numbers_rows(values, first=first)
    return "identifier" if numbered or (whole and mostly_distinct and ID_NAME.search(column.name)) else None


def _plainly_useful(column: Column) -> bool:
    """A quick test that clears most columns without a full scan.

    The first rows must show two different fractions, dates or durations, or two categories of a column that has few.
    """
    head = set(column.data[:6].tolist())
    if column.kind == "category":
        return len(column.categories) <= FEW < len(column.data) and len(head - {-1}) > 1
    return sum(value % 1 > 0 if column.kind == "number" else value % 1 >= 0 for value in head) > 1


def _numbers_rows(values: np.ndarray, *, first: bool) -> bool:
    """Whether distinct whole numbers are row numbers, perhaps of a table that was since filtered or shuffled."""
    steps = np.diff(np.sort(values))
    step = np.ptp(values) / len(values)
    in_order = first and step <= 100 and (np.diff(values) == steps).all() and np.ptp(steps) > 0
    # Measurements packed this densely would have about len(values) / (2 * step) ties, and these values have none.
    too_few_ties = len(values) / (2 * step) > (3 if first else 7) and 0 <= values.min() <= 1 + 5 * step
    return bool(np.mean(steps == 1) >= 0.9 or in_order or too_few_ties)
