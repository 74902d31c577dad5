"""The table of the study `depth`."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd

from gmulab.models.roles import label, role
from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid, interval_note
from gmulab.stats.intervals import mean_interval
from gmulab.studies.images.scores import by_test, describe


def scores(results: Results, groups: Sequence[tuple[str, Sequence[str]]]) -> Table:
    """A panel for each group, with each model's size, its accuracy, and its gain over the group's first baseline."""
    metrics, summary = results.metrics(), results.summary()
    rows = by_test(select(metrics, metric="accuracy"))
    by_seed = rows.pivot_table("value", "seed", ["test", "model"], sort=False)
    sizes = select(summary, metric="parameters").set_index("model")["mean"]
    panels, numbers = {}, []
    for title, models in groups:
        baseline, cells = next((model for model in models if role(model) == "baseline"), models[0]), []
        for images, model in by_seed:
            if model in models:
                own = by_seed[images, model]
                values = {images.capitalize(): own, f"Gain, {images}": own - by_seed[images, baseline]}
                cells += [{"model": model, "score": key, **asdict(mean_interval(each))} for key, each in values.items()]
        numbers.append(pd.DataFrame(cells).assign(group=title))
        panel = grid(numbers[-1], "model", "score", row_names={model: label(model) for model in models})
        panel.insert(0, "Parameters", [f"{sizes[model]:,.0f}" for model in models])
        panels[title] = panel
    data = f"Data: {describe(rows['dataset'].iloc[0], summary)}. Corrupted is the mean over the corruptions."
    return Table(panels, pd.concat(numbers), [data, interval_note(summary)])
