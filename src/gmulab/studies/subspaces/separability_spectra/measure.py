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
    """Count the singular values that make up 95% and 99% of the norm of each class's images.

    Each class gives its first `per_class` training images, or all of them if it has fewer. As a control, the count is
    also made for a random sample from all classes, as large as the smallest of those groups. Every count is repeated
    after subtracting the group's mean image.
    """
    train = context.dataset().splits["train"]
    groups = {label: np.flatnonzero(train.y == label)[:per_class] for label in np.unique(train.y).tolist()}
    groups[MIXED] = np.sort(np.random.default_rng(0).permutation(len(train))[: min(map(len, groups.values()))])
    for label, rows in groups.items():
        x = train.x[rows].reshape(len(rows), -1)
        prefix = "mixed_" * (label == MIXED)
        for metric, points in (("singular_values", x), ("centred_singular_values", x - x.mean(0))):
            values = singular_values(points)
            for percent in (95, 99):
                place = {**cell(label=label, percent=percent), "images": len(x), "dimension": x.shape[1]}
                yield {**place, "metric": prefix + metric, "value": values_needed(values, percent / 100)}
