"""Checking that every split of a comparison can be scored, and describing the splits in words."""

from collections.abc import Sequence

import numpy as np

from gmulab.compare.input_data import InputData
from gmulab.compare.tables import BALANCED, needs_inner_split
from gmulab.data.copies import count_copies
from gmulab.data.images.folder import Images
from gmulab.data.splitting import Splitter
from gmulab.data.tables.options import ROW_ORDER
from gmulab.data.tables.splits import most_splits, rows_of, splitter_of
from gmulab.data.tables.table import ParsedTable
from gmulab.errors import GmulabError


def splitting(input_data: InputData, seeds: Sequence[int], metric: str) -> tuple[Sequence[int], str]:
    """Those of `seeds` that the data has room for, and the description of their splits."""
    if input_data.images:
        return seeds, _of_images(input_data.images, seeds)
    table = input_data.table
    assert table is not None
    wanted = len(seeds)
    seeds = seeds[: most_splits(table, wanted)]
    key = table.split_by
    if key is None:
        _check_classes(table.target.data, table.copies, table.labels, "row")
    held_out = [_check(table, seed, seeds, metric) for seed in seeds]
    if key is None:
        how = f"at random: a fifth of the rows{' of each class' * bool(table.labels)} is held out."
    elif key.kind == "category":
        how = (
            f'by the {len(np.unique(key.data)):,} groups of "{key.name}": a fifth of the groups is held out, '
            "and no group is on both sides."
        )
        gaps = len(key.data) - len(key.known)
        if gaps:
            how += f" The {gaps:,} rows with no group count as one."
    else:
        order = "the order of the rows" if key.name == ROW_ORDER else f'the time order of "{key.name}"'
        size = f"about {np.mean(held_out):,.0f} rows"
        how = f"in {order}: each is scored on another period of {size}, and trains on all the rows before it."
        how += " More periods would be too short, or hold only one class." * (len(seeds) < wanted)
        gaps = len(key.data) - len(key.known)
        if gaps:
            how += f" The {gaps:,} rows with no time are used only in the final models."
    sentences = [
        input_data.reason,
        f"{_count(len(seeds), 'split')} {how}",
        _copies(table.copies, "row"),
        "Validation rows are taken from the training rows by the same rule.",
    ]
    return seeds, " ".join(filter(None, sentences))


def _of_images(images: Images, seeds: Sequence[int]) -> str:
    tested = len(images.rows(seeds[0])["test"])
    if needs_inner_split(seeds, ordered_or_fixed=bool(images.own_split)):
        images.rows(seeds[0], inner=True)  # Raises now any error that a job would otherwise hit later.
    if not images.own_split:
        _check_classes(images.labels.codes, images.copies, list(images.labels.categories), "image")
        if any(np.ptp(images.labels.codes[images.rows(seed)["test"]]) == 0 for seed in seeds):
            raise GmulabError("apart from copies, only one class has enough images to hold some out. Add more.")
        how = f"{_count(len(seeds), 'split')} at random: a fifth of the images of each class is held out."
        return f"{how} {_copies(images.copies, 'image')}".strip()
    train, test = images.own_split
    how = (
        f'The folder\'s own split is used: networks train on "{train}", and are scored on "{test}". '
        f"The {_count(len(seeds), 'run')} of each share those {tested:,} images, so the intervals "
        "and verdicts hold for those images, and others could rank the networks differently."
    )
    copied = int(np.sum(images.parts == test)) - tested
    if copied:
        how += f' Scoring leaves out {_count(copied, "image")} of "{test}" with a copy in "{train}".'
    return how


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number > 1)}"


def _copies(copies: np.ndarray, noun: str) -> str:
    number = count_copies(copies)
    if not number:
        return ""
    return f"{_count(number, noun)} repeat{'s' * (number == 1)} another, and copies are never on both sides."


def _check_classes(classes: np.ndarray, copies: np.ndarray, labels: Sequence[str], noun: str) -> None:
    for code, name in enumerate(labels):
        if len(np.unique(copies[classes == code])) < 2:
            raise GmulabError(
                f'every {noun} of the class "{name}" is a copy of the same one, so none can be held out to score it. '
                f"Add different {noun}s of that class, or remove it."
            )


def _check(table: ParsedTable, seed: int, seeds: Sequence[int], metric: str) -> int:
    """Refuse a split that cannot be trained on or scored. Returns the number of its test rows."""
    train, test = rows_of(table, seed, seeds).values()
    y = table.target.data
    splitter = splitter_of(table)
    # Rows are held out once for validation, and in the first split perhaps once more for calibration.
    inner = seed == seeds[0] and bool(table.labels) and needs_inner_split(seeds, splitter.times is not None)
    problem = ""
    if not len(test):
        problem = "no rows are left to score it on"
    elif len(np.unique(y[train])) < 2:
        problem = "its training rows all have the same target"
    elif not _can_spare(splitter, train, seed, 1 + inner):
        problem = "too few training rows are left beside those for validation"
    elif metric in (*BALANCED, "roc_auc") and len(np.unique(y[test])) < 2:
        problem = f"its test rows are all of one class, so {metric} would mean nothing"
    elif not table.labels and len(test) < 2:
        problem = "it has only one test row"
    if problem:
        by = f' by "{table.split_by.name}"' if table.split_by else ""
        raise GmulabError(
            f"split {seed}{by} cannot be used, since {problem}. "
            "Add rows, or change --group, --time, --split or --metric."
        )
    return len(test)


def _can_spare(splitter: Splitter, rows: np.ndarray, seed: int, times: int) -> bool:
    """Whether `rows` can be split `times` times over, always holding some out and leaving at least two to train on."""
    for _ in range(times):
        rows, held_out = splitter.split(rows, seed)
        if len(rows) < 2 or not len(held_out):
            return False
    return True
