"""New columns that are unlike those of training. A few odd rows are listed, and a wholly odd column is refused."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from gmulab.data.account import some
from gmulab.data.tables.columns import Column
from gmulab.data.tables.schema import SIZE_QUANTILES
from gmulab.errors import GmulabError

# With fewer rows than this, a few odd values say little about the whole column, so only extreme cases are refused.
FEWEST_ROWS = 5
NEARLY_ALL = 0.8
MANY = 0.3
# A value is far outside the range of training if it is beyond it by this share of its width.
FAR = 0.5
# A change of unit, such as Celsius to Fahrenheit, changes values by at least this factor. Values that merely grow with
# time, such as years and counters, change by less.
OTHER_UNIT = 1.5
# A column that overlaps the range of training is on another scale if its typical size differs by OTHER_MAGNITUDE. If
# nearly all of it lies within that range, the larger factor applies.
OTHER_MAGNITUDE = 8
OTHER_MAGNITUDE_WITHIN_RANGE = 50
EXTREME = 20


def check_columns(columns: list[Column], schema: Mapping[str, Any], allowed: Collection[str], unit: str) -> list[str]:
    """Notes on the odd values of `columns`. Those that are `allowed` are never refused. `unit` is "line" or "row"."""
    notes = []
    for column in columns:
        if not len(column.known):
            notes.append(f'The column "{column.name}" is empty.')
        elif column.kind != "date":  # New rows are expected to have later dates.
            check = _unknown_categories if column.kind == "category" else _far_values
            odd, what, fault = check(column, schema[column.name])
            if fault and column.name not in allowed:
                raise GmulabError(
                    f'the column "{column.name}" {fault}. If these values are right, add --allow "{column.name}".'
                )
            if odd.any():
                where = f"{unit}{'s' * int(odd.sum() > 1)} {some(list(column.lines[odd][:5]))}"
                notes.append(f'The column "{column.name}" has {what} ({odd.sum():,} of {len(odd):,}, in {where}).')
    return notes


def _unknown_categories(column: Column, trained: Mapping[str, Any]) -> tuple[np.ndarray, str, str | None]:
    """Which rows are odd, what is odd about them, and the fault of the whole column if it has one."""
    known = trained["categories"]
    new = sorted(set(column.seen) - set(known))
    odd = column.values.isin(new).to_numpy()
    rows = len(column.known)
    # If training had only two categories, two unknown values are evidence enough, however few rows there are.
    respelt = rows >= FEWEST_ROWS or (len(known) == 2 and len(new) >= 2)
    fault = None
    if respelt and odd.sum() >= NEARLY_ALL * rows:
        fault = (
            f"has {some(new)}, but in training it had {some(known)}. The model knows {rows - odd.sum():,} of its "
            f"{rows:,} values. Spell them as in training, or check --encoding"
        )
    return odd, f"values that training lacked, which count as gaps: {some(new)}", fault


def _far_values(column: Column, trained: Mapping[str, Any]) -> tuple[np.ndarray, str, str | None]:
    low, high = trained["range"]
    # How far each value lies outside the range of training, in widths of that range.
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        beyond = np.maximum(low - column.data, column.data - high) / (high - low)
    odd = beyond > FAR
    seen = f"{low:.6g} to {high:.6g}"
    fault = None
    if _is_outside(column, beyond, low, high) or _has_other_sizes(column, trained):
        fault = (
            f"runs from {column.known.min():.6g} to {column.known.max():.6g}, but in training it ran from {seen}, "
            "so it seems to be on another scale. Convert it, or name a mark for gaps with --missing"
        )
    return odd, f"values far outside the {seen} of training: {some([f'{x:.6g}' for x in column.data[odd][:5]])}", fault


def _is_outside(column: Column, beyond: np.ndarray, low: float, high: float) -> bool:
    """Whether much of the column lies outside the range of training, by a factor that a change of unit gives."""
    rows = len(column.known)
    outside = beyond > 0
    if not outside.any():
        return False
    smaller, larger = sorted([np.median(np.abs(column.data[outside])), abs(low / 2 + high / 2)])
    if rows < FEWEST_ROWS:
        return bool(np.sum(beyond > 2) == rows and larger / EXTREME >= smaller)
    many_far = np.sum(beyond > FAR) >= max(FEWEST_ROWS, MANY * rows)
    # A column that has shrunk towards zero is never far from a range that starts near zero.
    shrunk = low > 0 and np.sum(column.data < low) >= NEARLY_ALL * rows
    return bool((many_far or shrunk) and larger / OTHER_UNIT >= smaller)


def _has_other_sizes(column: Column, trained: Mapping[str, Any]) -> bool:
    """Whether the values are much smaller or larger than in training, as amounts in thousands or in cents are."""
    sizes = np.abs(column.known[column.known != 0])
    if "sizes" not in trained or len(np.unique(sizes)) < 2 * FEWEST_ROWS:
        return False
    small, typical, large = np.quantile(sizes, SIZE_QUANTILES)
    small_then, typical_then, large_then = trained["sizes"]
    low, high = trained["range"]
    # New rows from one segment of the population, such as the lowest incomes, can be much smaller than usual and still
    # be right. They stay within the range of training, so a column that does so needs a larger factor.
    outside = np.mean((column.known < low) | (column.known > high)) >= 0.1
    factor = OTHER_MAGNITUDE if outside else OTHER_MAGNITUDE_WITHIN_RANGE
    shrunk = large < small_then and typical * factor <= typical_then
    grown = small > large_then and typical >= factor * typical_then
    return bool(shrunk or grown)
