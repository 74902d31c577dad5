"""Columns that a model should not see, and targets that it cannot be asked to learn."""

import re

import numpy as np

from gmulab.data.splitting import SMALLEST_CLASS
from gmulab.data.tabular.columns import FEW, Column
from gmulab.errors import GmulabError

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index|row ?(number|no)?)$|^(no|nr)\.?$|^#$|^unnamed: )|[a-z](Id|ID)$")


def reason_to_drop(column: Column) -> str | None:
    values = column.values.dropna()
    if values.empty:
        return "empty"
    distinct = values.nunique()
    # A box that is either ticked or left blank has one value, but still tells rows apart.
    if distinct == 1 and (column.kind != "category" or len(values) == len(column.values)):
        return "constant"
    mostly_distinct = distinct > len(values) / 2 and (distinct > FEW or distinct == len(column.values))
    if column.kind == "number" and mostly_distinct and (values % 1 == 0).all():
        # Row numbers keep their steps of one, apart from rows that were deleted.
        counting = distinct == len(values) and np.mean(np.diff(np.sort(values)) == 1) >= 0.9
        return "identifier" if counting or ID_NAME.search(column.name) else None
    if column.kind == "category":
        words = np.mean([len(word.split()) for word in values.cat.categories])
        if (mostly_distinct and words >= 3) or (distinct > 100 and words >= 6):
            return "free text"
        return "identifier" if mostly_distinct else None
    return None


def refuse_continuous(target: Column) -> None:
    counts = target.values.value_counts()
    fractional = (counts.index.to_numpy() % 1 != 0).any()
    if (fractional and len(counts) > FEW) or (len(counts) > 2 * FEW and counts.min() < SMALLEST_CLASS):
        raise GmulabError(
            f'the target "{target.name}" looks continuous ({len(counts):,} different {target.kind}s), and gmulab only '
            f'classifies. Group its values into classes or, if they are classes, add --categorical "{target.name}".'
        )
