"""The cells that the image studies' tables and figures show."""

from collections.abc import Callable, Sequence

import pandas as pd

from gmulab.report.labels import readable
from gmulab.report.marks import seeds_note, shared_cells

MEAN = "mean"


def with_means(metrics: pd.DataFrame, fewest: int = 1) -> pd.DataFrame:
    """`metrics` with an extra row for each run, whose setting is "mean" and whose value is the mean over corruptions.

    A run that was scored on fewer than `fewest` corruptions gets no such row.
    """
    corrupted = metrics[~metrics["setting"].isin(["clean", "identity"])]
    runs = corrupted.groupby(["dataset", "model", "metric", "seed"], sort=False, as_index=False)
    means = runs.agg(value=("value", "mean"), corruptions=("setting", "nunique"))
    means = means[means["corruptions"] >= fewest].drop(columns="corruptions").assign(setting=MEAN)
    return pd.concat([metrics, means], ignore_index=True)


def figure_cells(metrics: pd.DataFrame, fewest: int = 1) -> pd.DataFrame:
    """The cells of `with_means`, on each dataset's shared seeds."""
    return shared_cells(with_means(metrics, fewest), ["dataset"])


def datasets_note(cells: pd.DataFrame) -> str:
    """The caption's sentences on which seeds each dataset has."""
    return seeds_note(cells, cells["dataset"].map(readable))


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


def describe(dataset: str, cells: pd.DataFrame, name: Callable[[str], str] = readable) -> str:
    """The dataset's name, with how much of it was used and where its corruptions came from."""
    parts = [name(dataset)]
    for column, pattern in (("subset", "{}"), ("source", "{} corruptions")):
        parts += [pattern.format(value) for value in cells.get(column, pd.Series()).dropna().unique() if value]
    return ", ".join(parts)
