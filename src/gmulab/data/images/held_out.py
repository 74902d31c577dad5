"""The task that sets training images aside, so that a design can be chosen without seeing the test images."""

from dataclasses import replace

import numpy as np

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.errors import GmulabError


def held_out(context: Context, *, rows: int) -> Dataset:
    """Split the training images of the input "data": a fixed random choice of `rows` of them becomes "test"."""
    data = context.dataset()
    train = data.splits["train"]
    if rows > len(train) - 2:
        raise GmulabError(f"held_out is {rows:,}, but there are only {len(train):,} training images. Hold out fewer.")
    is_held_out = np.random.default_rng(0).permutation(len(train)) < rows
    parts = {"train": ~is_held_out, "test": is_held_out}
    return replace(data, splits={name: Split(train.x[part], train.y[part]) for name, part in parts.items()})
