"""Splitting a table or an image folder, and the checks that it can be split and stored."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit, train_test_split

from gmulab.data.copies import count_copies
from gmulab.data.defaults import TEST_SHARE
from gmulab.errors import GmulabError

# An 80/20 split puts one row of a class in the test set for every five.
SMALLEST_CLASS = 5
FEWEST_GROUPS = FEWEST_TIMES = 5
# A shorter period would give scores that are mostly noise.
FEWEST_PERIOD_ROWS = 10
GROUP_DRAWS = 50

Rows = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Splitter:
    """Holds out rows at random, or whole `groups`, or the latest `times`. Each array (n,) has a value for each row.

    `classes` is None in regression. A row whose time is NaN is neither trained on nor held out. Rows that share a
    number in `copies` are never on both sides of a split.
    """

    classes: np.ndarray | None
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    copies: np.ndarray | None = None

    def split(self, rows: np.ndarray, seed: int, period: tuple[int, int] = (0, 1)) -> Rows:
        """Divide `rows` into those to train on and those held out.

        For a split in time order, `period` is (the index of the period to hold out, the number of periods).
        """
        classes = None if self.classes is None else self.classes[rows]
        if self.groups is not None:
            kept, held = _by_group(self.groups[rows], classes, seed)
        elif self.times is not None:
            rows = rows[~np.isnan(self.times[rows])]
            kept, held = _in_time_order(self.times[rows], *period)
        elif self.copies is not None and count_copies(self.copies[rows]):
            kept, held = _with_copies_together(self.copies[rows], classes, seed)
        else:
            kept, held = split_rows(len(rows), classes, seed)
        return rows[kept], self.unseen(rows[held], rows[kept])

    def unseen(self, held_out: np.ndarray, trained_on: np.ndarray) -> np.ndarray:
        """The rows `held_out`, less those that have a copy among the rows `trained_on`."""
        if self.copies is None:
            return held_out
        return held_out[~np.isin(self.copies[held_out], self.copies[trained_on])]


def split_rows(count: int, classes: np.ndarray | None, seed: int) -> Rows:
    """A random 80/20 split, stratified by any `classes`. With seed 11 it is that of Kadra et al. (2021)."""
    if classes is not None:
        sizes = np.unique(classes, return_counts=True)[1]
        if math.ceil(TEST_SHARE * count) < len(sizes) or sizes.min() < 2:
            classes = None  # The validation rows of a tiny table cannot hold every class.
    return train_test_split(np.arange(count), test_size=TEST_SHARE, random_state=seed, stratify=classes)


def period_starts(times: np.ndarray, count: int) -> list[int] | None:
    """Where each of `count` test periods starts among the sorted `times`, or None if they do not all fit.

    Together the periods cover about the later half of the rows, or less. Rows with the same time stay together.
    """
    rows = len(times)
    length = rows * min(TEST_SHARE, 0.5 / count)
    shortest = min(FEWEST_PERIOD_ROWS, max(1, int(TEST_SHARE * rows)))
    cuts = 1 + np.flatnonzero(np.diff(times))
    # The first period must leave enough rows to train on.
    cuts = cuts[cuts >= rows / 3] if count > 1 else cuts
    starts = [rows]
    for index in range(1, count + 1):
        possible = cuts[cuts <= starts[0] - shortest]
        if not len(possible):
            return None
        starts.insert(0, int(possible[np.abs(possible - (rows - index * length)).argmin()]))
    return starts[:-1]


def _with_copies_together(copies: np.ndarray, classes: np.ndarray | None, seed: int) -> Rows:
    """The originals are split at random, and each copy follows its original."""
    originals = np.unique(copies, return_index=True)[1]
    if classes is not None:
        # A class with one original cannot be on both sides, so it is trained on.
        originals = originals[np.bincount(classes[originals])[classes[originals]] > 1]
    held = np.zeros(len(copies), bool)
    if len(originals) > 1:
        chosen = split_rows(len(originals), None if classes is None else classes[originals], seed)[1]
        held = np.isin(copies, copies[originals[chosen]])
    return np.flatnonzero(~held), np.flatnonzero(held)


def _by_group(groups: np.ndarray, classes: np.ndarray | None, seed: int) -> Rows:
    """Hold out a fifth of the groups. If either side lacks a class, draw again, up to GROUP_DRAWS times."""
    draws = GroupShuffleSplit(GROUP_DRAWS, test_size=TEST_SHARE, random_state=seed).split(groups, groups=groups)
    if classes is None:
        return next(draws)
    tried: dict[tuple[int, ...], Rows] = {}
    everything = [len(np.unique(classes))] * 2
    for draw in draws:
        present = [len(np.unique(classes[side])) for side in draw]
        if present == everything:
            return draw
        tried.setdefault(tuple(present), draw)
    return tried[max(tried)]


def _in_time_order(times: np.ndarray, index: int, count: int) -> Rows:
    """The rows before the period `index` of `count`, and the rows in it. If the periods do not fit, it has no rows."""
    order = np.argsort(times, kind="stable")
    starts = period_starts(times[order], count) or [len(times)] * count
    end = [*starts, len(times)][index + 1]
    return np.sort(order[: starts[index]]), np.sort(order[starts[index] : end])


def rare_classes(counts: pd.Series, subject: str, *, drop: bool, numbers: bool = False) -> list[str]:
    """The names of the classes that are too small to split, for the caller to drop.

    This raises an error if there are such classes and `drop` is false, or if fewer than two classes would remain.
    """
    if len(counts) < 2:
        found = f'only one class, "{counts.index[0]}"' if len(counts) else "no classes"
        raise GmulabError(f"{subject} has {found}. A classifier needs examples of at least two.")
    rare = counts[counts < SMALLEST_CLASS]
    enough = len(counts) - len(rare) >= 2
    if len(rare) and not (drop and enough):
        listed = ", ".join(f'"{name}" ({count})' for name, count in rare.head(5).items())
        more = f" and {len(rare) - 5:,} more" if len(rare) > 5 else ""
        remedy = ", or leave them out with --drop-rare-classes" if enough else ""
        remedy += ". If they are amounts rather than classes, add --task regression" if numbers else ""
        raise GmulabError(
            f"{subject} has classes too small to split: {listed}{more}. Each needs at least {SMALLEST_CLASS} examples. "
            f"Add examples, merge or respell the classes{remedy}."
        )
    return list(rare.index)


def refuse_oversize(megabytes: float, limit: float, cause: str) -> None:
    if megabytes > limit:
        raise GmulabError(
            f"encoded, the data would take {megabytes:,.1f} MB, past the limit of {limit:,g} MB. {cause}, "
            f"or raise the limit with --max-size {int(megabytes) + 1}."
        )
