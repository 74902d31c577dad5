"""The few numbers that `dvc metrics` and `dvc plots` show."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gmulab.frames import read_csv, write_csv
from gmulab.storage import write_document


def headline(metrics: Sequence[str], document: str, table: str) -> None:
    """Each model's accuracy in each study, averaged over datasets, settings and seeds: for spotting a change."""
    rows = []
    nested: dict[str, Any] = {}
    for file in map(Path, metrics):
        study = file.parent.name
        scores = read_csv(file)
        scores = scores[scores["metric"].isin(["accuracy", "balanced_accuracy"])]
        for (model, metric), mean in scores.groupby(["model", "metric"], sort=False)["value"].mean().items():
            rows.append({"run": f"{study}: {model}", "metric": metric, "mean": mean})
            nested.setdefault(study, {}).setdefault(model, {})[metric] = round(mean, 6)
    write_document(Path(document), nested)
    write_csv(pd.DataFrame(rows, columns=["run", "metric", "mean"]), Path(table))
