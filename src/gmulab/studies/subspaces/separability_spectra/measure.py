"""The task behind Figure 2."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.separability.spectrum import singular_values, values_needed
from gmulab.studies.subspaces.coordinates import cell

# The label of the control, whose images are of all classes.
MIXED = -1


def counts(context: Context, *, per_class: int) -> Iterator[dict[str, Any]]:
    """Count in each class's first `per_class` training images, or in all of them if it has fewer.

    The same is done after subtracting the class's mean image, and for as many images of mixed classes.
    """
    train = context.dataset().splits["train"]
    groups = {label: np.flatnonzero(train.y == label)[:per_class] for label in np.unique(train.y).tolist()}
    groups[MIXED] = np.sort(np.random.default_rng(0).permutation(len(train))[: min(map(len, groups.values()))])
    for label, rows in groups.items():
        x, prefix = train.x[rows].reshape(len(rows), -1), "mixed_" * (label == MIXED)
        for metric, points in (("singular_values", x), ("centred_singular_values", x - x.mean(0))):
            values = singular_values(points)
            for percent in (95, 99):
                place = {**cell(label=label, percent=percent), "images": len(x), "dimension": x.shape[1]}
                yield {**place, "metric": prefix + metric, "value": values_needed(values, percent / 100)}
