"""Models compared on the seeds that they share.

A seed may draw the task or the split as well as the weights, so means over different seeds can differ by luck alone.
Throughout, `keys` are the columns that are the same for the models which are compared, such as dataset and setting.
"""

from collections.abc import Callable, Sequence

import pandas as pd

from gmulab.report.grids import count_range
from gmulab.report.labels import readable
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL


def on_shared_seeds(metrics: pd.DataFrame, keys: Sequence[str], among: str = "model") -> pd.DataFrame:
    """The rows of `metrics` whose seed every model has, or every value of `among`, of those with the same `keys`."""
    compared = _distinct(metrics, among, keys)
    with_this_seed = _distinct(metrics, among, [*keys, "seed"])
    return metrics[with_this_seed == compared]


def seed_tiers(metrics: pd.DataFrame, keys: Sequence[str]) -> list[pd.DataFrame]:
    """All the models on their shared seeds, then those that have more seeds on the seeds that these share, and so on.

    With a panel for each tier, a model that has few seeds hides none of the evidence about the others.
    """
    tiers = []
    while not metrics.empty:
        tiers.append(on_shared_seeds(metrics, keys))
        counted = metrics.assign(seeds=_distinct(metrics, "seed", [*keys, "model"]))
        fewest = counted.groupby(list(keys), dropna=False)["seeds"].transform("min")
        metrics = metrics[counted["seeds"] > fewest]
    return tiers


def seed_notes(
    metrics: pd.DataFrame, keys: Sequence[str], *, tiered: bool = False, name: Callable[[str], str] = readable
) -> list[str]:
    """The sentences of a table's caption that say which seeds of `metrics` its cells have, and what they show of them.

    The table shows `on_shared_seeds`, or every one of `seed_tiers` if it is `tiered`. `name` labels a model.
    """
    tiers = seed_tiers(metrics, keys)
    shown = tiers if tiered else tiers[:1]
    notes = _what_cells_are(pd.concat([_distinct(tier, "seed", keys) for tier in shown]))
    left_out = metrics.drop(index=tiers[0].index)
    if not left_out.empty:
        models = ", ".join(map(name, left_out["model"].unique()))
        where = "a further panel compares them on those too" if tiered else "summary.csv includes those"
        notes.append(f"Some models have more seeds than the rest ({models}), and {where}.")
    return notes


def _what_cells_are(counts: pd.Series) -> list[str]:
    if counts.empty:
        return ["The models have no seed in common."]
    if counts.max() == 1:
        return ["One seed, the same for every model, so there is no interval."]
    notes = ["Models are compared only on the seeds that they share."]
    enough = counts[counts >= FEWEST_FOR_AN_INTERVAL]
    if not enough.empty:
        notes.append(f"Means over {count_range(enough)} seeds have 95% Student intervals.")
    if (counts == 2).any():
        notes.append("Two seeds are too few for an interval, so a cell with two numbers gives the value of each.")
    if (counts == 1).any():
        notes.append("Where there is one seed, a cell gives its value.")
    return notes


def _distinct(metrics: pd.DataFrame, column: str, keys: Sequence[str]) -> pd.Series:
    """For each row, how many values `column` has among the rows with the same `keys`."""
    return metrics.groupby(list(keys), dropna=False)[column].transform("nunique")
