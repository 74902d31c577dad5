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
    """Keep only the seeds that all the compared models have. `among` can name a column to use in place of "model"."""
    compared = _distinct(metrics, among, keys)
    with_this_seed = _distinct(metrics, among, [*keys, "seed"])
    return metrics[with_this_seed == compared]


def seed_tiers(metrics: pd.DataFrame, keys: Sequence[str]) -> list[pd.DataFrame]:
    """Split `metrics` into tiers, each of which compares some of the models on the seeds that they share.

    The first tier has all the models. Each later tier drops the models with the fewest seeds, so that the rest can be
    compared on more. A table with a panel for each tier thus shows all the evidence, even if one model has few seeds.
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
    """The sentences of a table's caption that say how many seeds its cells have, and how they are summarised.

    The table is taken to show `on_shared_seeds(metrics, keys)`, or all the `seed_tiers` if `tiered` is true. `name`
    gives a model's label.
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
