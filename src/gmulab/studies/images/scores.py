"""The cells that the image studies' tables and figures show."""

from collections.abc import Sequence

import pandas as pd

from gmulab.report.labels import readable
from gmulab.stats.summaries import summarise_seeds

MEAN = "mean"
KEYS = ["dataset", "model", "metric"]


def with_means(metrics: pd.DataFrame, summary: pd.DataFrame, fewest: int = 1) -> pd.DataFrame:
    """`summary`, and for each model the setting "mean": its mean over corruptions, with an interval over seeds.

    A model that was scored on fewer than `fewest` corruptions gets no mean.
    """
    corrupted = metrics[~metrics["setting"].isin(["clean", "identity"])]
    corrupted = corrupted[corrupted.groupby(KEYS)["setting"].transform("nunique") >= fewest]
    if corrupted.empty:
        return summary
    seeds = corrupted.groupby([*KEYS, "seed"], sort=False, as_index=False)["value"].mean()
    return pd.concat([summary, summarise_seeds(seeds.assign(setting=MEAN))], ignore_index=True)


def by_test(metrics: pd.DataFrame) -> pd.DataFrame:
    """`metrics` with the column `test`, "clean" or "corrupted". MNIST-C's copy of the clean set is left out."""
    rows = metrics[metrics["setting"] != "identity"]
    return rows.assign(test=rows["setting"].eq("clean").map({True: "clean", False: "corrupted"}))


def row_names(settings: Sequence[str], cells: pd.DataFrame) -> dict[str, str]:
    """The label of each setting, and of the mean if `cells` has one."""
    names = {setting: setting.replace("_", " ") for setting in settings}
    measured = set(cells["setting"]) - {"clean", "identity"}
    if MEAN in measured:
        count = len(measured) - 1
        names[MEAN] = f"mean of {count} corruption{'s' if count > 1 else ''}"
    return names


def describe(dataset: str, cells: pd.DataFrame) -> str:
    """The dataset's name, with how much of it was used and where its corruptions came from."""
    parts = [readable(dataset)]
    for column, pattern in (("subset", "{}"), ("source", "{} corruptions")):
        parts += [pattern.format(value) for value in cells.get(column, pd.Series()).dropna().unique() if value]
    return ", ".join(parts)
