"""From accuracies at many sizes to the size that a target needs."""

import numpy as np
import pandas as pd

from gmulab.report.content import Results, select

METHODS = {
    "random_relu": "Random ReLU",
    "random_quadratic": "Random quadratic",
    "frozen_gmu": "Frozen GMUs",
    "trained_gmu": "Trained GMUs",
    "svd_gmu": "SVD, a GMU per class",
}
PROBLEM = ["dataset", "dimension", "rank", "classes", "noise"]


def accuracies(results: Results) -> pd.DataFrame:
    return select(results.metrics(), metric="accuracy", model=list(METHODS))


def needed(scores: pd.DataFrame, target: float) -> pd.DataFrame:
    """The least width, and the fewest parameters, at which each method reaches `target` on each problem.

    Each seed gives one such size, and the result has their `median`, `least` and `most`. A seed that never reaches the
    target counts as infinite, so any of the three may be infinite.
    """
    sizes = scores.melt([*PROBLEM, "model", "seed", "value"], ["width", "parameters"], "size", "tried")
    sizes["enough"] = sizes["tried"].where(sizes["value"] >= target, np.inf)
    keys = [*PROBLEM, "model", "size"]
    seeds = sizes.groupby([*keys, "seed"], dropna=False, sort=False).agg({"enough": "min", "tried": "max"})
    cells = seeds.groupby(keys, dropna=False, sort=False).agg(
        median=("enough", lambda values: sorted(values)[len(values) // 2]),
        least=("enough", "min"),
        most=("enough", "max"),
        largest_tried=("tried", "max"),
        n=("enough", "size"),
    )
    return cells.reset_index().assign(target=target)
