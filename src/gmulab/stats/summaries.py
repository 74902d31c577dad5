"""From the numbers of every seed to a mean and an interval for each cell."""

import math
from dataclasses import asdict
from typing import Any

import pandas as pd

from gmulab.stats.intervals import mean_interval

# From two seeds, Student's interval is 13 times as wide as the gap between them, which tells less than the values do.
FEWEST_FOR_AN_INTERVAL = 3


def summarise_seeds(metrics: pd.DataFrame) -> pd.DataFrame:
    """One row for each cell, which is a set of rows that differ only in seed and value.

    A cell of two seeds has no interval. Its `seed_values` lists both values in the order of the seeds, as "0.3 0.56".
    """
    keys = [name for name in metrics.columns if name not in ("seed", "value")]
    cells = metrics.groupby(keys, dropna=False, sort=False)
    rows = [{**dict(zip(keys, key, strict=True)), **_summary(seeds)} for key, seeds in cells]
    return pd.DataFrame(rows, columns=[*keys, "mean", "low", "high", "n", "note", "seed_values"])


def _summary(seeds: pd.DataFrame) -> dict[str, Any]:
    cell = asdict(mean_interval(seeds["value"]))
    if not 1 < cell["n"] < FEWEST_FOR_AN_INTERVAL:
        return {**cell, "seed_values": ""}
    values = " ".join(map(str, seeds.sort_values("seed")["value"]))
    note = cell["note"] or "two seeds are too few for an interval"
    return {**cell, "low": math.nan, "high": math.nan, "note": note, "seed_values": values}
