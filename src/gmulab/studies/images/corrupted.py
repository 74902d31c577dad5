"""The tasks that regenerate one corrupted test set."""

import numpy as np

from gmulab.corruptions import corrupt
from gmulab.corruptions.suites import severities
from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split


def corrupt_test_set(context: Context, *, name: str, suite: str) -> Dataset:
    """A corrupted copy of the test split at each severity, joined in order of severity as in the released sets."""
    data = context.dataset()
    levels = severities(suite)
    clean = data.splits["test"]
    images = np.concatenate([corrupt(clean.x, name, suite=suite, severity=level) for level in levels])
    splits = {"test": Split(images, np.tile(clean.y, len(levels)))}
    return Dataset(splits, data.classes, {**data.provenance, "source": "regenerated"}, {"severities": len(levels)})


def corrupt_in_turn(context: Context, *, name: str, suite: str) -> Dataset:
    """One corrupted copy of the test split, in which successive images cycle through the severities."""
    data = context.dataset()
    levels = severities(suite)
    images = np.array(data.splits["test"].x)
    for start, level in enumerate(levels[: len(images)]):
        images[start :: len(levels)] = corrupt(images[start :: len(levels)], name, suite=suite, severity=level)
    splits = {"test": Split(images, data.splits["test"].y)}
    return Dataset(splits, data.classes, {**data.provenance, "source": "regenerated"})
