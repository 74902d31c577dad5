"""Signs in a table that its scores would flatter every model: related rows, a time order, or a leaked target."""

import re
from collections.abc import Iterator

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gmulab.data.tabular.columns import Column
from gmulab.data.tabular.dates import NO_YEAR
from gmulab.data.tabular.options import ROW_ORDER
from gmulab.data.tabular.table import Table
from gmulab.training.metrics import balanced_accuracy, score

# Each check sees at most this many rows, and each kind of warning names at most this many columns.
SAMPLE, MOST_NAMED = 3000, 3
GIVES_AWAY = 0.97
ENTITY = re.compile(
    r"\b(u?id|[ug]uid|patient|subject|participant|person|customer|client|user|account|member|student|employee"
    r"|household|speaker|donor|animal|player|device|machine|session|mrn)s?( (id|no|nr|num|number|code|name|key))?$"
    r"|^id\b|^(patient|subject|customer|client|user)id$"
)
MOMENT = re.compile(r"^(date|time|datetime|timestamp|ts|year)$|\b(timestamp|datetime)\b")
PERIOD = re.compile(r"\b(t|date|time|timestamp|year|yr|quarter|month|week|day|hour|period|step|epoch)\b")
CODE = re.compile(r"\D{0,12}\d{2,}|[0-9a-f-]{8,}")


def warnings_for(table: Table) -> list[str]:
    found = list(_leaks(table))[:MOST_NAMED]
    if table.split_by is None:
        columns = [column for column in (*table.columns, *table.unused) if len(column.known) > len(column.data) / 2]
        found += _random_splits_flatter(table, columns)
    return found


def _random_splits_flatter(table: Table, columns: list[Column]) -> Iterator[str]:
    groups = [column for column in columns if _names_groups(column, columns, table.target)]
    # A column that is named like an identifier is the likelier one.
    for column in sorted(groups, key=lambda column: not ENTITY.search(_words(column)))[:MOST_NAMED]:
        yield (
            f'"{column.name}" looks like a repeated identifier: {len(np.unique(column.known)):,} values share '
            f"{len(column.known):,} rows. A random split tests on those that it trained on, which flatters every "
            f'model. To score on new ones, add --group "{column.name}".'
        )
    remedy = "A random split trains on the future, which flatters every model. To score on later rows, add --time"
    times = [column for column in columns if _is_time(column)]
    for column in sorted(times, key=lambda column: not _is_sorted(column.known))[:MOST_NAMED]:
        yield f'"{column.name}" looks like a time order. {remedy} "{column.name}".'
    if not groups and not times and _neighbours_are_alike(table):
        yield f"Neighbouring rows are alike, as they are in a time order. {remedy} {ROW_ORDER}."


def _words(column: Column) -> str:
    """The column's name in lower case, with its words apart: "patient id" for PatientID."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name))).lower()


def _names_groups(column: Column, columns: list[Column], target: Column) -> bool:
    count, rows = len(np.unique(column.known)), len(column.known)
    if column.kind in ("date", "duration") or not 5 <= count <= 0.9 * rows or _is_time(column):
        return False
    if ENTITY.search(_words(column)):
        return True
    if count < 20 or count > rows / 1.5:
        return False
    if column.kind == "category" and all(map(CODE.fullmatch, column.categories[:100])):
        return True
    # Numbers can be codes if they are whole, or were whole before they were shifted or scaled.
    steps = np.diff(np.unique(column.known))
    if (column.known % 1).any() and np.mean(np.isclose(steps, np.median(steps), rtol=0.01)) < 0.9:
        return False
    if (column.kind == "category" or column is columns[0]) and np.count_nonzero(np.diff(column.known)) < count:
        return True  # Its rows are listed one group after another.
    # Otherwise the sign is that the target, or things such as a person's age and sex, never change within a group.
    order = np.argsort(column.data, kind="stable")
    order = order[column.values.notna().to_numpy()[order]]
    same = np.flatnonzero(np.diff(column.data[order]) == 0)
    same = same[:: 1 + len(same) // SAMPLE]
    pairs, groups = (order[same], order[same + 1]), len(np.unique(column.data[order[same]]))
    return _is_fixed(target, *pairs, groups) or sum(_is_fixed(other, *pairs, groups) for other in columns[:50]) >= 2


def _is_fixed(column: Column, first: np.ndarray, second: np.ndarray, groups: int) -> bool:
    """Whether `column` agrees in every pair of rows, far beyond chance, and is not just the groups by another name."""
    if (column.data[first] != column.data[second]).any():
        return False
    values, counts = np.unique(column.data[first], return_counts=True)
    return len(values) < groups and len(first) * np.log(np.square(counts / len(first)).sum()) < np.log(1e-6)


def _is_time(column: Column) -> bool:
    if column.kind not in ("date", "number") or len(np.unique(known := column.known)) < 5:
        return False
    if column.kind == "date":
        # Times of day, and days with no year, come round again.
        dated = known.max() >= 1 or (NO_YEAR + 2 - 1970) * 365 < known.min() < 0
        return bool(_is_sorted(known) or (dated and not re.search(r"birth|born|\bdob\b", _words(column))))
    return bool(MOMENT.search(_words(column)) or (PERIOD.search(_words(column)) and _is_sorted(known)))


def _is_sorted(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return bool(min(np.mean(steps < 0), np.mean(steps > 0)) <= 0.01 * np.mean(steps != 0))


def _neighbours_are_alike(table: Table) -> bool:
    """Whether many columns drift from row to row, beyond what a table that is sorted by its target would show."""
    target = table.target.data[:SAMPLE]
    drifts = []
    for column in [column for column in table.columns if column.kind == "number"][:50]:
        ranks = np.nan_to_num(rankdata(column.data[:SAMPLE], nan_policy="omit"))
        classes = target if table.target.categories else 10 * (rankdata(target, "min") - 1) // len(target)
        ranks -= (np.bincount(classes, ranks) / np.maximum(1, np.bincount(classes)))[classes]
        drifts.append(ranks[1:] @ ranks[:-1] > 0.5 * (ranks @ ranks))
    return len(target) >= 50 and bool(drifts) and np.mean(drifts) >= 0.5


def _leaks(table: Table) -> Iterator[str]:
    """A tree is grown on each column alone, and scored on rows that it did not see."""
    rows = np.random.default_rng(0).permutation(len(table.target.data))[:SAMPLE]
    classes, y = bool(table.target.categories), table.target.data[rows]
    # Ranks keep a few extreme amounts from hiding an exact copy.
    y, tree = (y, DecisionTreeClassifier) if classes else (rankdata(y), DecisionTreeRegressor)
    for column in table.columns if len(rows) >= 20 else ():
        x = np.nan_to_num(rankdata(column.data[rows], nan_policy="omit"))
        if _may_tell(x, y, classes):
            predicted = cross_val_predict(tree(min_samples_leaf=2, random_state=0), x[:, None], y, cv=KFold(5))
            if (found := balanced_accuracy(y, predicted) if classes else score("r2", y, predicted)) >= GIVES_AWAY:
                yield (
                    f'"{column.name}" alone gives the target away ({"balanced accuracy" if classes else "R² of ranks"} '
                    f'{found:.2f}). If it will not be known when you predict, add --drop "{column.name}".'
                )


def _may_tell(x: np.ndarray, y: np.ndarray, classes: bool) -> bool:
    """A quick test that spares most columns their trees: in the order of `x`, the target must seldom jump."""
    in_order = y[np.argsort(x, kind="stable")]
    if classes:
        return bool(np.mean(in_order[1:] != in_order[:-1]) < 0.6 * np.mean(y[1:] != y[:-1]))
    return bool(np.mean(np.diff(in_order) ** 2) < 0.6 * np.mean(np.diff(y) ** 2))
