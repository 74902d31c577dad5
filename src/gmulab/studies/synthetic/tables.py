"""Tables 1, 10, 11 and 12, which share one layout: measured, published, and paired tests."""

import re
from collections.abc import Sequence

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import comparison_grid, count_range, grid, wilcoxon_note
from gmulab.report.published import published
from gmulab.report.seeds import seed_notes, seed_tiers
from gmulab.stats.summaries import summarise_seeds
from gmulab.studies.synthetic.labels import parts

# The paper's text and its claims say μ-RBF, where its tables say GMU(0)-MLP.
HEADINGS = {"GMU(0)-MLP": "μ-RBF = GMU(0)-MLP"}
# The values to show for a row whose setting leaves these keys out.
DEFAULTS = {"α": "per sample", "reading": "printed"}
# Each sentence is added to the caption if its pattern matches the name of one of the table's networks.
NETWORKS = {
    r"^GMU\(\d+\)$": "GMU(k) is one unit of order k for each class, with no hidden layer.",
    r"^GMU\(\d+\)-MLP": "GMU(k)-MLP has one hidden layer of GMUs of order k.",
    r"^GMU\(0\)-MLP": "At order 0 it is the paper's μ-RBF network, of radial basis functions.",
    r"^MLP|^R-\[": "MLP has one hidden layer of ReLU perceptrons.",
    r"^R-\[": "R-[a,b] is a ResNet: that MLP with a + b residual blocks.",
    r"^Quadratic": "Quadratic has one hidden layer of squared perceptrons.",
    r"\(norm\.\)": "A network marked (norm.) standardises each input.",
}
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
    metrics = select(results.metrics(), dataset=dataset, metric="accuracy")
    references = [name for name in REFERENCES if name in set(metrics["model"])]
    everyone, *further = map(summarise_seeds, seed_tiers(metrics, ["setting"]))
    title = "Measured test accuracy"
    if further:
        title += f" (shared seeds: {count_range(everyone['n'])})"
    panels = {title: _measured(everyone, settings, [*models, *references])}
    for cells in further:
        rows, columns = _present(cells, settings, [*models, *references])
        panels[f"The models that have {count_range(cells['n'])} seeds"] = _measured(cells, rows, columns)
    printed = published(number).rename(columns={"value": "mean"})
    rows, columns = _present(printed, settings, models)
    if rows and columns:
        panels["Published"] = _grid(printed, rows, columns)
    notes = [
        f"There are {train_size:,} training rows, and hidden layers have {width} units.",
        *(meaning for pattern, meaning in NETWORKS.items() if any(re.search(pattern, model) for model in models)),
        *(REFERENCES[name] for name in references),
        *seed_notes(metrics, ["setting"], tiered=True),
    ]
    tests = results.comparisons()
    tests = tests[tests["family"] == dataset]
    if not tests.empty:
        # In comparisons.csv, this suffix tells the experiments apart.
        panels["Across rows"] = comparison_grid(tests.assign(name=tests["name"].str.removesuffix(f" ({dataset})")))
        notes.append(f"{wilcoxon_note('row')} Holm's correction covers them all.")
    return Table(panels, pd.concat([everyone, *further], ignore_index=True), notes)


def _present(cells: pd.DataFrame, settings: Sequence[str], models: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those of `settings` and of `models` that `cells` has."""
    rows = [setting for setting in settings if setting in set(cells["setting"])]
    columns = [model for model in models if model in set(cells["model"])]
    return rows, columns


def _measured(cells: pd.DataFrame, settings: Sequence[str], models: Sequence[str]) -> pd.DataFrame:
    panel = _grid(cells, settings, models)
    if cells["n"].nunique() > 1:
        seeds = cells.groupby("setting")["n"].first()
        panel.insert(0, "Seeds", [str(seeds.get(setting, 0)) for setting in settings])
    return panel


def _grid(cells: pd.DataFrame, settings: Sequence[str], models: Sequence[str]) -> pd.DataFrame:
    """The cells, with a column of the index for each part of a setting such as "d=10;test=ood"."""
    index = pd.DataFrame(map(parts, settings)).fillna(DEFAULTS).fillna("")
    columns = {model: HEADINGS.get(model, model) for model in models}
    laid_out = grid(cells, "setting", "model", row_names=settings, column_names=columns)
    return laid_out.set_axis(pd.MultiIndex.from_frame(index))
