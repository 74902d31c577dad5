"""How a comparison splits its data, in words, once it is known that every split can be scored."""

from collections.abc import Sequence

import numpy as np

from gmulab.compare.intake import Intake
from gmulab.data.table_splits import most_splits, rows_of, splitter_of
from gmulab.data.tabular.options import ROW_ORDER
from gmulab.data.tabular.table import Table
from gmulab.errors import GmulabError


def splitting(intake: Intake, seeds: Sequence[int], metric: str) -> tuple[Sequence[int], str]:
    """Those of `seeds` that the data has room for, and the description of their splits."""
    if (table := intake.table) is None:
        if own := intake.read["own_split"]:
            return seeds, (
                f'The folder\'s own split is used: networks train on "{own[0]}", and are scored on "{own[1]}". '
                f"The {_count(seeds, 'run')} of each share those {intake.entry['rows'][1]:,} images, so the intervals "
                "and verdicts hold for those images, and others could rank the networks differently."
            )
        return seeds, f"{_count(seeds, 'split')} at random: a fifth of the images of each class is held out."
    wanted, seeds = len(seeds), seeds[: most_splits(table)]
    held_out = [_check(table, seed, seeds, metric) for seed in seeds]
    if (key := table.split_by) is None:
        how = f"at random: a fifth of the rows{' of each class' * bool(table.labels)} is held out."
    elif key.kind == "category":
        how = (
            f'by the {len(np.unique(key.data)):,} groups of "{key.name}": a fifth of the groups is held out, '
            "and no group is on both sides."
        )
        how += f" The {gaps:,} rows with no group count as one." if (gaps := len(key.data) - len(key.known)) else ""
    else:
        order = "the order of the rows" if key.name == ROW_ORDER else f'the time order of "{key.name}"'
        size = f"about {np.mean(held_out):,.0f} rows"
        how = f"in {order}: each is scored on another period of {size}, and trains on all the rows before it."
        how += " The table is too short for more." * (len(seeds) < wanted)
        if gaps := len(key.data) - len(key.known):
            how += f" The {gaps:,} rows with no time are used only in the final models."
    return seeds, f"{_count(seeds, 'split')} {how} Validation rows are taken from the training rows by the same rule."


def _count(seeds: Sequence[int], noun: str) -> str:
    return f"{len(seeds)} {noun}{'s' * (len(seeds) > 1)}"


def _check(table: Table, seed: int, seeds: Sequence[int], metric: str) -> int:
    """Refuse a split that cannot be trained on or scored. Returns the number of its test rows."""
    train, test = rows_of(table, seed, seeds).values()
    y, problem = table.target.data, ""
    if len(np.unique(y[train])) < 2:
        problem = "its training rows all have the same target"
    elif len(splitter_of(table).split(train, seed)[0]) < 2:
        problem = "too few training rows are left beside those for validation"
    elif metric == "roc_auc" and len(np.unique(y[test])) < 2:
        problem = "its test rows are all of one class, so roc_auc has no value"
    elif not table.labels and len(test) < 2:
        problem = "it has only one test row"
    if problem:
        raise GmulabError(
            f"split {seed} cannot be used, since {problem}. Add rows, or change --group, --time or --metric."
        )
    return len(test)
