"""Split a table, and turn it into numbers with statistics from the training rows alone."""

import numpy as np

from gmulab.data.dataset import Dataset, Split
from gmulab.data.splitting import split_rows
from gmulab.data.tabular.columns import Column
from gmulab.data.tabular.options import fold
from gmulab.data.tabular.table import Table

# A test value this many training ranges away is an outlier whatever its size, and a larger one could overflow.
FARTHEST = 1e4


def encode(table: Table, seed: int, *, benchmark: bool = False) -> Dataset:
    """One-hot categories, and numbers with gaps set to the median and then scaled to [0, 1].

    A missing or unseen category is all zeros. With `benchmark`, the width follows Kadra et al.: each declared category
    has an input, and a column is left out if either split has no value in it.
    """
    labels = table.target.data.astype(np.int64)
    rows = split_rows(labels, seed)
    needed = list(rows.values()) if benchmark else [rows["train"]]
    # Columns are taken by name, so that their order in the file changes nothing.
    columns = sorted(table.columns, key=lambda column: fold(column.name))
    columns = [column for column in columns if all(column.values.notna().to_numpy()[part].any() for part in needed)]
    levels = [_levels(column, rows["train"], benchmark) for column in columns]
    widths = [1 if known is None else len(known) for known in levels]
    # Writing column by column into the finished arrays avoids any other copy of the table.
    x = {name: np.zeros((len(part), sum(widths)), np.float32) for name, part in rows.items()}
    for column, known, start in zip(columns, levels, np.cumsum([0, *widths]), strict=False):
        if known is None:
            scaled = _scaled(column.data, rows["train"])
            for name, part in rows.items():
                x[name][:, start] = scaled[part]
        else:
            for name, part in rows.items():
                codes = column.data[part]
                present = np.flatnonzero(np.isin(codes, known))
                x[name][present, start + np.searchsorted(known, codes[present])] = 1
    splits = {name: Split(x[name], labels[part]) for name, part in rows.items()}
    return Dataset(splits, len(table.target.categories), details=table.describe())


def _levels(column: Column, train: np.ndarray, declared: bool) -> np.ndarray | None:
    """The codes of the categories that get an input each, or None for a number."""
    if column.kind != "category":
        return None
    if declared:
        return np.arange(len(column.categories))
    return np.setdiff1d(column.data[train], [-1])


def _scaled(values: np.ndarray, train: np.ndarray) -> np.ndarray:
    known = values[train]
    # Halving keeps the range finite even for the largest floats.
    low, high = np.nanmin(known) / 2, np.nanmax(known) / 2
    if (gaps := np.isnan(values)).any():
        values = np.where(gaps, np.nanmedian(known), values)
    with np.errstate(over="ignore"):
        return np.clip((values / 2 - low) / ((high - low) or 0.5), -FARTHEST, FARTHEST)
