"""The table of the study `depth`."""

from collections.abc import Sequence

import pandas as pd

from gmulab.models.roles import label, role
from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid
from gmulab.report.seeds import on_shared_seeds, seed_notes
from gmulab.stats.summaries import summarise_seeds
from gmulab.studies.images.scores import by_test, describe


def scores(results: Results, groups: Sequence[tuple[str, Sequence[str]]]) -> Table:
    """A panel for each group, with each model's size, its accuracy, and its gain over the group's first baseline."""
    summary = results.summary()
    sizes = select(summary, metric="parameters").set_index("model")["mean"]
    accuracies = by_test(select(results.metrics(), metric="accuracy"))
    grouped = [select(accuracies, model=list(models)).assign(group=title) for title, models in groups]
    panels = {}
    numbers = []
    for (title, models), rows in zip(groups, grouped, strict=True):
        baseline = next((model for model in models if role(model) == "baseline"), models[0])
        cells = summarise_seeds(_scores_and_gains(on_shared_seeds(rows, ["group"]), baseline))
        panel = grid(cells, "model", "score", row_names={model: label(model) for model in models})
        panel.loc[label(baseline), panel.columns.str.startswith("Gain")] = "–"
        panel.insert(0, "Parameters", [f"{sizes[model]:,.0f}" for model in models])
        panels[title] = panel
        numbers.append(cells.assign(group=title))
    notes = [
        f"Data: {describe(accuracies['dataset'].iloc[0], summary)}.",
        "Clean and Corrupted are test accuracies, the second as the mean over the corruptions.",
        *seed_notes(pd.concat(grouped, ignore_index=True), ["group"]),
    ]
    return Table(panels, pd.concat(numbers), notes)


def _scores_and_gains(rows: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """For each model and seed, each `score`: its accuracy on clean and on corrupted images, and its gains there."""
    scores = []
    for test, own in rows.groupby("test"):
        by_seed = own.pivot_table("value", "seed", "model", sort=False)
        gains = by_seed.sub(by_seed[baseline], axis="index")
        scores.append(by_seed.melt(ignore_index=False).assign(score=str(test).capitalize()))
        scores.append(gains.melt(ignore_index=False).assign(score=f"Gain, {test}"))
    return pd.concat(scores).reset_index()
