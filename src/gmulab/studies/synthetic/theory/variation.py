"""The coefficient of variation of the k-subspace distance between two Gaussian points."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.data.synthetic.boundaries import subspace_distance
from gmulab.seeds import derive_seed


def closed_form(freedom: int) -> float:
    """The coefficient of variation of a chi variable with `freedom` degrees of freedom.

    Up to scale, the distance is such a variable, with one degree for each dimension of the data outside the subspace.
    """
    log_mean = math.log(2) / 2 + math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    return math.sqrt(math.expm1(math.log(freedom) - 2 * log_mean))


def simulate(
    context: Context,
    *,
    dimensions: Sequence[int],
    orders: Sequence[int],
    intrinsic_dimension: int,
    pairs: int,
    seed: int,
) -> list[dict[str, Any]]:
    """Rows for points that fill each dimension, and for points confined to a subspace that contains the unit's rows."""
    rows = []
    for d in dimensions:
        for dataset, rank in (("full_rank", d), ("low_dimension", intrinsic_dimension)):
            rng = np.random.default_rng(derive_seed(seed, dataset, d))
            directions = np.linalg.qr(rng.standard_normal((d, rank))).Q.T
            first, second = rng.standard_normal((2, pairs, rank)) @ directions
            for k in orders:
                distances = subspace_distance(second - first, directions[:k])
                cell = {"dataset": dataset, "setting": f"d={d}", "model": f"k={k}", "d": d, "order": k}
                rows.append({**cell, "metric": "variation", "value": distances.std(ddof=1) / distances.mean()})
                rows.append({**cell, "metric": "closed_form", "value": closed_form(rank - k)})
    return rows
