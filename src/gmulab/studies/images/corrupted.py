"""The tasks that regenerate one corrupted test set."""

import numpy as np

from gmulab.corruptions import corrupt
from gmulab.corruptions.suites import severities
from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split


def corrupt_test_set(context: Context, *, name: str, suite: str) -> Dataset:
    """The "test" split of the input "data" at each severity in turn, laid out as the released sets are."""
    data, levels = context.dataset(), severities(suite)
    clean = data.splits["test"]
    images = np.concatenate([corrupt(clean.x, name, suite=suite, severity=level) for level in levels])
    splits = {"test": Split(images, np.tile(clean.y, len(levels)))}
    return Dataset(splits, data.classes, {**data.provenance, "source": "regenerated"}, {"severities": len(levels)})


def corrupt_in_turn(context: Context, *, name: str, suite: str) -> Dataset:
    """The "test" split of the input "data", whose images take the severities in turn, so that each appears once."""
    data, levels = context.dataset(), severities(suite)
    images = np.array(data.splits["test"].x)
    for start, level in enumerate(levels[: len(images)]):
        images[start :: len(levels)] = corrupt(images[start :: len(levels)], name, suite=suite, severity=level)
    splits = {"test": Split(images, data.splits["test"].y)}
    return Dataset(splits, data.classes, {**data.provenance, "source": "regenerated"})
