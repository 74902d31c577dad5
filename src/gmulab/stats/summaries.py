"""From the numbers of every seed to a mean and an interval for each cell."""

from dataclasses import asdict

import pandas as pd

from gmulab.stats.intervals import mean_interval


def summarise_seeds(metrics: pd.DataFrame) -> pd.DataFrame:
    """One row for each cell, which is a set of rows that differ only in seed and value."""
    keys = [name for name in metrics.columns if name not in ("seed", "value")]
    cells = metrics.groupby(keys, dropna=False, sort=False)["value"]
    rows = [{**dict(zip(keys, key, strict=True)), **asdict(mean_interval(values))} for key, values in cells]
    return pd.DataFrame(rows, columns=[*keys, "mean", "low", "high", "n", "note"])
