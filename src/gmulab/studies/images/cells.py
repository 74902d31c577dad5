"""The cells that the image studies' figures show."""

import pandas as pd

from gmulab.report.labels import readable
from gmulab.report.marks import seeds_note, shared_cells
from gmulab.studies.images.scores import MEAN


def figure_cells(metrics: pd.DataFrame, fewest: int = 1) -> pd.DataFrame:
    """The cells of `metrics` on each dataset's shared seeds, and the setting "mean": the mean over the corruptions.

    A model that was scored on fewer than `fewest` corruptions gets no mean.
    """
    corrupted = metrics[~metrics["setting"].isin(["clean", "identity"])]
    runs = corrupted.groupby(["dataset", "model", "metric", "seed"], sort=False, as_index=False)
    means = runs.agg(value=("value", "mean"), corruptions=("setting", "nunique"))
    means = means[means["corruptions"] >= fewest].drop(columns="corruptions").assign(setting=MEAN)
    return shared_cells(pd.concat([metrics, means], ignore_index=True), ["dataset"])


def datasets_note(cells: pd.DataFrame) -> str:
    """The seeds that each dataset has."""
    return seeds_note(cells, cells["dataset"].map(readable))
