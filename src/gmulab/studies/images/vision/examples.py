"""The task that keeps one image of each test set, so that drawing the gallery needs no dataset."""

from collections.abc import Sequence

import numpy as np

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split


def examples(context: Context, *, settings: Sequence[str]) -> Dataset:
    """A dataset with a split for each input named in `settings`. It holds that input's first image at each severity."""
    splits = {}
    for setting in settings:
        data = context.dataset(setting)
        test = data.splits["test"]
        first = slice(None, None, len(test) // data.details.get("severities", 1))
        splits[setting] = Split(np.array(test.x[first]), test.y[first])
    return Dataset(splits, data.classes, context.provenance)
