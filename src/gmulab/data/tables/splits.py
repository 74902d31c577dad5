"""Split a table, and turn it into numbers with statistics from the training rows alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gmulab.data.copies import count_copies, with_copies_joined
from gmulab.data.dataset import Dataset, Split
from gmulab.data.defaults import TEST_SHARE
from gmulab.data.encoder import Category, Encoder, Number
from gmulab.data.splitting import FEWEST_GROUPS, FEWEST_PERIOD_ROWS, FEWEST_TIMES, Splitter, period_starts
from gmulab.data.tables.columns import Column
from gmulab.data.tables.options import fold
from gmulab.data.tables.table import ParsedTable
from gmulab.errors import GmulabError


def encode(
    table: ParsedTable, seed: int | None, seeds: Sequence[int] = (), *, benchmark: bool = False, inner: bool = False
) -> Dataset:
    """The split `seed`, encoded. With no `seed`, every row is for training.

    `gmulab compare` passes the `seeds` of its splits. The last training rows are then validation rows, chosen by the
    same rule as the test rows, and the dataset's details hold the encoder and the positions of the test rows. With
    `inner`, the split's training rows are split again, so that its validation rows become the test rows.

    With `benchmark`, the number of inputs follows Kadra et al.: each declared category has an input, and a column is
    left out if either the training rows or the test rows have no value in it.
    """
    if not table.target.categories and not seeds:
        raise GmulabError(
            f'the target "{table.target.name}" looks continuous, and this study only classifies. Use `gmulab compare` '
            "or, if its values are classes, set the key problem to classification."
        )
    rows = rows_of(table, seed, seeds, inner=inner)
    details: dict[str, Any] = dict(table.describe())
    if seeds:
        train = rows["train"]
        validation = splitter_of(table).split(train, seed or 0)[1]
        rows["train"] = np.concatenate([train[~np.isin(train, validation)], validation])
        details["validation_rows"] = len(validation)
    if seeds and seed is not None and not benchmark:
        details["test_rows"] = rows["test"].tolist()
    needed = list(rows.values()) if benchmark else [rows["train"]]
    # Columns are taken by name, so that their order in the file changes nothing.
    columns = sorted(table.columns, key=lambda column: fold(column.name))
    columns = [column for column in columns if all(column.values.notna().to_numpy()[part].any() for part in needed)]
    if not columns:
        raise GmulabError("every column is empty in the training rows of a split. Add rows that have values.")
    encoder = Encoder(columns=tuple(_fitted(column, rows["train"], benchmark) for column in columns))
    frame = as_frame(columns)
    y = table.target.data.astype(np.int64 if table.target.categories else np.float64)
    splits = {name: Split(encoder.transform(frame, rows=part), y[part]) for name, part in rows.items()}
    details |= {"encoder": encoder.to_json()} if seeds else {}
    return Dataset(splits, len(table.target.categories), details=details)


def rows_of(
    table: ParsedTable, seed: int | None, seeds: Sequence[int] = (), *, inner: bool = False
) -> dict[str, np.ndarray]:
    """The row numbers of each part of the split `seed`. In time order, its place among `seeds` picks the period."""
    everything = np.arange(len(table.target.data))
    if seed is None:
        return {"train": everything}
    wanted = max(1, len(seeds))
    most = most_splits(table, wanted)
    if most < wanted:
        raise GmulabError(f"the table has times for at most {most} splits, not {wanted}. Lower the seeds.")
    period = (list(seeds).index(seed), len(seeds)) if seeds else (0, 1)
    splitter = splitter_of(table)
    train, test = splitter.split(everything, seed, period)
    if inner:
        train, test = splitter.split(train, seed)
    return {"train": train, "test": test}


def splitter_of(table: ParsedTable) -> Splitter:
    classes = table.target.data if table.target.categories else None
    key = table.split_by
    if key is None:
        return Splitter(classes, copies=table.copies)
    option, fewest = ("--group", FEWEST_GROUPS) if key.kind == "category" else ("--time", FEWEST_TIMES)
    count = len(np.unique(key.known))
    if count < fewest:
        raise GmulabError(
            f'"{key.name}" has {count} different values, and splitting by it, as {option} does, needs at least '
            f"{fewest}. Add data or, if the rows are independent, use --split random."
        )
    if key.kind != "category":
        return Splitter(classes, times=key.data, copies=table.copies)
    groups = key.data
    if count_copies(table.copies):
        joined = with_copies_joined(groups, table.copies)
        # Groups that share copies are merged, unless that would make a group larger than a test set. In that case the
        # groups stay as they are, and the splitter leaves out test rows that have a copy in training.
        if np.bincount(joined).max() <= TEST_SHARE * len(joined):
            groups = joined
    return Splitter(classes, groups=groups, copies=table.copies)


def most_splits(table: ParsedTable, wanted: int) -> int:
    """How many of the `wanted` splits the table has room for. Only a split in time order can have room for fewer."""
    key = table.split_by
    if key is None or key.kind == "category":
        return wanted
    order = np.argsort(key.data, kind="stable")[: len(key.known)]

    def fits(count: int) -> bool:
        starts = period_starts(key.data[order], count)
        if not starts or not table.target.categories:
            return bool(starts)
        # On a period of one class, a constant guess could be perfect.
        return all(np.ptp(period) for period in np.split(table.target.data[order], starts)[1:])

    most = min(wanted, len(order) // FEWEST_PERIOD_ROWS // 2)
    return next(filter(fits, range(most, 1, -1)), 1)


def as_frame(columns: Sequence[Column]) -> pd.DataFrame:
    """The columns as an encoder takes them, without a copy. Dates and durations are already numbers."""
    return pd.DataFrame({column.name: column.values.array for column in columns}, copy=False)


def _fitted(column: Column, train: np.ndarray, declared: bool) -> Number | Category:
    if column.kind != "category":
        return Number.fit(column.name, column.data[train])
    codes = range(len(column.categories)) if declared else np.setdiff1d(column.data[train], [-1])
    return Category(name=column.name, categories=tuple(column.categories[code] for code in codes))
