"""Time orders in which a model gains from training on the future."""

import re
from dataclasses import replace

import numpy as np
from scipy.stats import rankdata, spearmanr
from sklearn.ensemble import ExtraTreesRegressor

from gmulab.data.splitting import FEWEST_TIMES, period_starts
from gmulab.data.tables.columns import FEW, Column
from gmulab.data.tables.dates import NO_YEAR
from gmulab.data.tables.leaks.sample import Sample, as_ranks, in_runs, is_sorted, words_of
from gmulab.data.tables.numbered_dates import as_keys, date_readings
from gmulab.data.tables.options import ROW_ORDER

MOMENT = re.compile(r"^(date|time|datetime|timestamp|ts|year)$|\b(date|timestamp|datetime)\b")
PERIOD = re.compile(r"\b(t|date|time|timestamp|year|yr|quarter|month|week|day|hour|period|step|epoch)\b")
BIRTH = re.compile(r"birth|born|\bdob\b")
# Seconds since 1970, for the years 2001 to 2033.
UNIX_SECONDS = (1e9, 2e9)
FEWEST_ROWS = 50
MOST_ROWS = 3000
MOST_TRIED = 5
MOST_CLASSES = 20
PERIODS = 4
TREES = 20
# A time order leaks if training on the future lowers the squared error by more than LEAST_GAIN times the target's
# variance, and by more than STANDARD_ERRORS standard errors.
LEAST_GAIN = 0.04
STANDARD_ERRORS = 3.0
SAME_ORDER = 0.95


def leaking_times(sample: Sample, groups: Column | None) -> list[str]:
    """The time orders in which training on the future helps a model, even if `groups` are kept whole.

    Each is a column's name or ROW_ORDER. Of columns that give nearly the same order, only one is named. Sorted columns
    are preferred, and then those with the most distinct values.
    """
    if len(sample) < FEWEST_ROWS:
        return []
    times = [_in_order(column) for column in sample.keys if is_time(column)]
    times.sort(key=lambda column: (not is_sorted(column.known), -len(np.unique(column.known))))
    tried: list[Column] = []
    for column in times:
        if len(tried) < MOST_TRIED and not any(_agree(column, earlier) for earlier in tried):
            tried.append(column)
    leaking = [column.name for column in tried if _future_helps(sample, column, groups)]
    if leaking or groups or not (_listed_by_period(sample) or _neighbours_are_alike(sample)):
        return leaking
    listed = Column(ROW_ORDER, "number", sample.target.lines, np.arange(len(sample), dtype=float))
    return [ROW_ORDER] if _future_helps(sample, listed, None) else []


def leaking_date_parts(sample: Sample) -> list[str]:
    """The columns "year", "month" and perhaps "day", if the date that they make leaks."""
    named = {words_of(column): column for column in sample.keys if column.kind == "number"}
    if len(sample) < FEWEST_ROWS or not {"year", "month"} <= named.keys():
        return []
    days_in = {"year": 372, "month": 31, "day": 1}
    parts = [name for name in days_in if name in named]
    days = np.sum([days_in[name] * named[name].data for name in parts], axis=0)
    date = Column("", "date", sample.target.lines, days)
    return [f'"{named[name].name}"' for name in parts] if _future_helps(sample, date, None) else []


def _listed_by_period(sample: Sample) -> bool:
    """Whether the rows are in the order of a year or the like, which has too few values to split by."""
    periods = [column for column in sample.keys if column.kind == "number" and PERIOD.search(words_of(column))]
    return any(1 < len(np.unique(column.known)) < FEWEST_TIMES and is_sorted(column.known) for column in periods)


def is_time(column: Column) -> bool:
    """Whether `column` could say when each row was recorded."""
    words = words_of(column)
    if column.kind not in ("date", "number") or BIRTH.search(words):
        return False
    known = column.known
    values = np.unique(known)
    if len(values) < FEWEST_TIMES:
        return False
    if column.kind == "date":
        # Times of day and dates with no year are cyclic, so they give a time order only if the column is sorted.
        dated = values[-1] >= 1 or (NO_YEAR + 2 - 1970) * 365 < values[0] < 0
        return bool(dated or is_sorted(known))
    if MOMENT.search(words) or (PERIOD.search(words) and is_sorted(known)):
        return True
    return _is_unix(values) or bool(date_readings(values[:: 1 + len(values) // 100]))


def _is_unix(values: np.ndarray) -> bool:
    return any(UNIX_SECONDS[0] <= values[0] / unit and values[-1] / unit <= UNIX_SECONDS[1] for unit in (1, 1000))


def _in_order(column: Column) -> Column:
    """`column`, with any dates that are written as numbers, such as 31012024, replaced by keys in time order.

    The first possible reading is taken. If the table is then split by this column, `in_time_order` refuses any doubt.
    """
    readings = date_readings(np.unique(column.known)) if column.kind == "number" else []
    if not readings:
        return column
    _, keys = readings[0]
    return replace(column, kind="date", data=as_keys(column.data, keys))


def _agree(one: Column, other: Column) -> bool:
    return bool(spearmanr(as_ranks(one), as_ranks(other)).statistic > SAME_ORDER)


def _future_helps(sample: Sample, time: Column, groups: Column | None) -> bool:
    """Whether a model scores clearly better if it may train on rows that come later in `time` than its test rows.

    The same test rows are scored twice: after training on their past, and after training on as many rows from any time.
    """
    dated = np.flatnonzero(~np.isnan(time.data))
    rows = in_runs(dated[np.argsort(time.data[dated], kind="stable")], MOST_ROWS)
    cuts = (period_starts(time.data[rows], count) for count in range(PERIODS, 0, -1))
    starts = next(filter(None, cuts), None)
    if starts is None:
        return False
    rng = np.random.default_rng(0)
    y = _targets(sample.target)[rows]
    variance = y.var(axis=0).sum()
    if time.kind == "number" and not is_sorted(time.known) and not _is_unix(np.sort(time.known)):
        # The column may be a property, such as a car's model year, and not the time of recording. Its smooth effect on
        # the target would then be something to learn and not a leak, so a quadratic trend is removed first.
        trend = np.vander(as_ranks(time)[rows], 3)
        y = y - trend @ np.linalg.lstsq(trend, y)[0]
    others = [column.name != time.name for column in sample.inputs]
    # A model has the time as an input under a random split, but not under a split in time. The second case gets a
    # shuffled copy of the time, so that both forests have as many inputs, and so as much noise.
    inputs = sample.ranks[rows][:, others]
    with_time = np.column_stack([inputs, as_ranks(time)[rows]])
    without_time = np.column_stack([inputs, rng.permutation(with_time[:, -1])])
    units = np.unique(groups.data[rows], return_inverse=True)[1] if groups else np.arange(len(rows))
    half = rng.permutation(units.max() + 1)[units] % 2

    def errors(x: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        trees = ExtraTreesRegressor(TREES, min_samples_leaf=2, max_features=0.5, random_state=0)
        predicted = trees.fit(x[train], y[train].squeeze()).predict(x[test]).reshape(len(test), -1)
        return np.square(predicted - y[test]).sum(axis=1)

    gains = []
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        for side in (0, 1):
            test = start + np.flatnonzero(half[start:end] == side)
            usable = np.flatnonzero(~np.isin(units, units[test]))
            past = usable[usable < start]
            if len(test) and len(past) > 1:
                anytime = rng.choice(usable, len(past), replace=False)
                gains.append((test, errors(without_time, past, test) - errors(with_time, anytime, test)))
    if not gains:
        return False
    tested, gain = map(np.concatenate, zip(*gains, strict=True))
    # The rows of a group are not separate pieces of evidence.
    error = np.linalg.norm(np.bincount(units[tested], gain - gain.mean())) / len(gain)
    return bool(gain.mean() > max(LEAST_GAIN * variance, STANDARD_ERRORS * error))


def _targets(target: Column) -> np.ndarray:
    """The target as (n, outputs): one column of ranks, or a one-hot column for each of the commonest classes."""
    if target.kind != "category":
        return as_ranks(target)[:, None]
    commonest = np.argsort(-np.bincount(target.data), kind="stable")[:MOST_CLASSES]
    return (target.data[:, None] == commonest).astype(float)


def _neighbours_are_alike(sample: Sample) -> bool:
    """Whether many columns drift from row to row, beyond what sorting by the target or by a column would do."""
    if is_sorted(sample.target.data) or np.count_nonzero(np.diff(sample.target.data)) < len(sample.target.categories):
        return False  # Rows that are listed class by class are not in time order.
    rows = in_runs(np.arange(len(sample)), MOST_ROWS)
    target = sample.target.data[rows]
    classes = target if sample.target.categories else 10 * (rankdata(target, "min") - 1) // len(target)
    # Sorting the table would give a column a smooth trend over the rows, or one level for each class. Both are
    # regressed out before looking for drift.
    trend = np.polynomial.legendre.legvander(np.linspace(-1, 1, len(rows)), 3)
    explained = np.column_stack([trend, classes[:, None] == np.unique(classes)[:MOST_CLASSES]])
    drifting = []
    for column in sample.inputs:
        # Columns with a few values repeat from row to row in any table that lists their combinations.
        if column.kind == "number" and len(np.unique(column.known)) > FEW and not is_sorted(column.known):
            ranks = as_ranks(column)[rows]
            rest = ranks - explained @ np.linalg.lstsq(explained, ranks)[0]
            drifting.append(rest[1:] @ rest[:-1] > 0.5 * (rest @ rest) > 1e-9)
    return bool(drifting) and bool(np.mean(drifting) >= 1 / 3)
