"""Tables 1, 10, 11 and 12, which share one layout: measured, published, and paired tests."""

from collections.abc import Sequence

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import comparison_grid, grid, interval_note
from gmulab.report.published import published
from gmulab.studies.synthetic.labels import parts

REFERENCES = {
    "Linear (converged)": "Linear (converged) is logistic regression solved to convergence.",
    "PCA per class": "PCA per class picks the nearest of the classes' principal subspaces, at a validated rank.",
    "Majority": "Majority is the share of the largest test class.",
    "Bayes": "Bayes is the best possible classifier, which knows the test distribution.",
}


def accuracy_table(
    results: Results,
    *,
    number: str,
    dataset: str,
    settings: Sequence[str],
    models: Sequence[str],
    train_size: int,
    width: int,
) -> Table:
    cells = select(results.summary(), dataset=dataset, metric="accuracy")
    references = [name for name in REFERENCES if name in set(cells["model"])]
    panels = {"Measured test accuracy": _grid(cells, settings, [*models, *references])}
    printed = published(number).rename(columns={"value": "mean"})
    rows = [setting for setting in settings if setting in set(printed["setting"])]
    columns = [model for model in models if model in set(printed["model"])]
    if rows and columns:
        panels["Published"] = _grid(printed, rows, columns)
    tests = results.comparisons()
    if not (tests := tests[tests["family"] == dataset]).empty:
        panels["Across rows"] = comparison_grid(tests)
    size = f"There are {train_size} training rows, and hidden layers have {width} units."
    return Table(panels, cells, [size, *(REFERENCES[name] for name in references), interval_note(cells)])


def _grid(cells: pd.DataFrame, settings: Sequence[str], models: Sequence[str]) -> pd.DataFrame:
    """The cells, with a column of the index for each part of a setting such as "d=10;test=ood"."""
    index = pd.DataFrame(map(parts, settings)).fillna("")
    laid_out = grid(cells, "setting", "model", row_names=settings, column_names=models)
    return laid_out.set_axis(pd.MultiIndex.from_frame(index))
