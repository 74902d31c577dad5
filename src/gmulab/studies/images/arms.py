"""The table for a study that scores each arm on every corruption. An arm is one way to build and train a network."""

from collections.abc import Sequence

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid
from gmulab.report.labels import heading
from gmulab.report.seeds import seed_notes, seed_tiers
from gmulab.stats.summaries import summarise_seeds
from gmulab.studies.images.scores import MEAN, describe, with_means

Labels = Sequence[tuple[str, str]]


def scores(results: Results, labels: Labels) -> Table:
    metrics = select(results.metrics(), metric="accuracy")
    panels = {}
    numbers = []
    for dataset, own in metrics.groupby("dataset", sort=False):
        tiers = seed_tiers(own, ["dataset"])
        for tier in tiers:
            cells = summarise_seeds(with_means(tier))
            title = describe(str(dataset), cells, heading)
            if len(tiers) > 1 or tier["seed"].nunique() < metrics["seed"].nunique():
                title += f" (seeds: {tier['seed'].nunique()})"
            panels[title] = _panel(cells, labels)
            numbers.append(cells)
    names = dict(labels)
    notes = [
        "Cells are accuracies. Corrupted is the mean over the corruptions that follow it, each of which shows "
        "only its mean over seeds.",
        *seed_notes(metrics, ["dataset"], tiered=True, name=lambda model: f"“{names[model]}”"),
    ]
    return Table(panels, pd.concat(numbers, ignore_index=True), notes)


def _panel(cells: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    rows = {name: label for name, label in labels if name in set(cells["model"])}
    each = {name: name.replace("_", " ") for name in sorted(set(cells["setting"]) - {"clean", MEAN})}
    overall = grid(cells, "model", "setting", row_names=rows, column_names={"clean": "Clean", MEAN: "Corrupted"})
    means = grid(cells.drop(columns="low"), "model", "setting", row_names=rows, column_names=each, digits=2)
    return pd.concat([overall, means], axis=1)
