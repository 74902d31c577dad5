"""Finding columns that give the target away.

Only the user knows whether such a column will be available at prediction time, so these are warnings, not errors.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.stats import rankdata
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from gmulab.data.tables.table import ParsedTable
from gmulab.training.metrics import balanced_accuracy, score

SAMPLE = 3000
MOST_NAMED = 3
GIVES_AWAY = 0.97


def warnings_for(table: ParsedTable) -> list[str]:
    return list(islice(_leaks(table), MOST_NAMED))


def _leaks(table: ParsedTable) -> Iterator[str]:
    """A tree is grown on each column alone, and scored on rows that it did not see."""
    rows = np.random.default_rng(0).permutation(len(table.target.data))[:SAMPLE]
    classes = bool(table.target.categories)
    y = table.target.data[rows]
    # Ranks keep a few extreme amounts from hiding an exact copy.
    y, tree = (y, DecisionTreeClassifier) if classes else (rankdata(y), DecisionTreeRegressor)
    for column in table.columns if len(rows) >= 20 else ():
        x = np.nan_to_num(rankdata(column.data[rows], nan_policy="omit"))
        if _may_tell(x, y, classes):
            predicted = cross_val_predict(tree(min_samples_leaf=2, random_state=0), x[:, None], y, cv=KFold(5))
            found = balanced_accuracy(y, predicted) if classes else score("r2", y, predicted)
            if found >= GIVES_AWAY:
                yield (
                    f'"{column.name}" alone gives the target away ({"balanced accuracy" if classes else "R² of ranks"} '
                    f'{found:.2f}). If it will not be known when you predict, add --drop "{column.name}".'
                )


def _may_tell(x: np.ndarray, y: np.ndarray, classes: bool) -> bool:
    """A cheap test of whether `x` could predict `y`, which saves growing trees on most columns.

    With the rows sorted by `x`, neighbouring targets must differ much less than they do in the given, random order.
    """
    in_order = y[np.argsort(x, kind="stable")]
    if classes:
        return bool(np.mean(in_order[1:] != in_order[:-1]) < 0.6 * np.mean(y[1:] != y[:-1]))
    return bool(np.mean(np.diff(in_order) ** 2) < 0.6 * np.mean(np.diff(y) ** 2))
