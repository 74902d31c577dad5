"""The task behind Figure 2."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.separability.spectrum import singular_values, values_needed
from gmulab.studies.subspaces.coordinates import cell


def counts(context: Context, *, per_class: int) -> Iterator[dict[str, Any]]:
    """Count in each class's first `per_class` training images, or in all of them if it has fewer."""
    train = context.dataset().splits["train"]
    for label in np.unique(train.y).tolist():
        rows = np.flatnonzero(train.y == label)[:per_class]
        x = train.x[rows].reshape(len(rows), -1)
        values = singular_values(x)
        for percent in (95, 99):
            place = {**cell(label=label, percent=percent), "images": len(x), "dimension": x.shape[1]}
            yield {**place, "metric": "singular_values", "value": values_needed(values, percent / 100)}
