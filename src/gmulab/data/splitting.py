"""Splitting a table or an image folder, and the checks that it can be split and stored."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupShuffleSplit, TimeSeriesSplit, train_test_split

from gmulab.data.defaults import TEST_SHARE
from gmulab.errors import GmulabError

# An 80/20 split puts one row of a class in the test set for every five.
SMALLEST_CLASS = 5
GROUP_DRAWS = 50

Rows = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Splitter:
    """Holds out rows at random, or whole `groups`, or the latest `times`. Each has a value (n,) for each row.

    `classes` is None in regression. A row whose time is NaN falls on neither side.
    """

    classes: np.ndarray | None
    groups: np.ndarray | None = None
    times: np.ndarray | None = None

    def split(self, rows: np.ndarray, seed: int, period: tuple[int, int] = (0, 1)) -> Rows:
        """`rows` as those to train on and those held out. In time order, `period` is (which one, out of how many)."""
        classes = None if self.classes is None else self.classes[rows]
        if self.groups is not None:
            kept, held = _by_group(self.groups[rows], classes, seed)
        elif self.times is not None:
            rows = rows[~np.isnan(self.times[rows])]
            kept, held = _in_time_order(self.times[rows], *period)
        else:
            kept, held = split_rows(len(rows), classes, seed)
        return rows[kept], rows[held]


def split_rows(count: int, classes: np.ndarray | None, seed: int) -> Rows:
    """A random 80/20 split, stratified by any `classes`. With seed 11 it is that of Kadra et al. (2021)."""
    if classes is not None and math.ceil(TEST_SHARE * count) < len(np.unique(classes)):
        classes = None  # The validation rows of a tiny table cannot hold every class.
    return train_test_split(np.arange(count), test_size=TEST_SHARE, random_state=seed, stratify=classes)


def _by_group(groups: np.ndarray, classes: np.ndarray | None, seed: int) -> Rows:
    """A fifth of the groups is held out. They are drawn again, a few times at most, while a side lacks a class."""
    draws = GroupShuffleSplit(GROUP_DRAWS, test_size=TEST_SHARE, random_state=seed).split(groups, groups=groups)
    if classes is None:
        return next(draws)
    tried, everything = dict[tuple[int, ...], Rows](), [len(np.unique(classes))] * 2
    for draw in draws:
        if (present := [len(np.unique(classes[side])) for side in draw]) == everything:
            return draw
        tried.setdefault(tuple(present), draw)
    return tried[max(tried)]


def _in_time_order(times: np.ndarray, index: int, count: int) -> Rows:
    """One of `count` periods, and all that came before it. Together they are at most the later half of the times."""
    # Splitting the distinct times keeps the rows of one moment together.
    moments, moment_of = np.unique(times, return_inverse=True)
    length = max(1, int(len(moments) * min(TEST_SHARE, 0.5 / count)))
    # scikit-learn makes at least two splits, and the last is the same however many there are.
    splits = list(TimeSeriesSplit(max(2, count), test_size=length).split(moments))[-count:]
    earlier, period = (np.flatnonzero(np.isin(moment_of, part)) for part in splits[index])
    return earlier, period


def rare_classes(counts: pd.Series, subject: str, *, drop: bool, numbers: bool = False) -> list[str]:
    """The classes that are too small to split, if they may be dropped and at least two others remain."""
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
