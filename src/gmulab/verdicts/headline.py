"""The few numbers that `dvc metrics` and `dvc plots` show."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gmulab.config.recorded import METRICS
from gmulab.data.frames import read_csv, write_csv
from gmulab.data.storage import write_document


def headline(folder: str, studies: Sequence[str]) -> None:
    """Each model's accuracy in each study, averaged over datasets, settings and seeds: for spotting a change."""
    rows, nested = [], dict[str, Any]()
    for study in studies:
        metrics = read_csv(Path(folder, study, METRICS))
        scores = metrics[metrics["metric"].isin(["accuracy", "balanced_accuracy"])]
        for (model, metric), mean in scores.groupby(["model", "metric"], sort=False)["value"].mean().items():
            rows.append({"run": f"{study}: {model}", "metric": metric, "mean": mean})
            nested.setdefault(study, {}).setdefault(model, {})[metric] = round(mean, 6)
    write_document(Path(folder, "headline.json"), nested)
    write_csv(pd.DataFrame(rows, columns=["run", "metric", "mean"]), Path(folder, "headline.csv"))
