"""Tables 3 and 13: our scores, with the paper's beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd

from gmulab.data.tables.options import UNVERIFIED
from gmulab.models.roles import label, role
from gmulab.report.content import Results, Table, select
from gmulab.report.grids import comparison_grid, grid, interval_note
from gmulab.report.published import counterparts, published
from gmulab.seeds import derive_seed
from gmulab.stats.intervals import bootstrap_interval
from gmulab.stats.paired import holm, paired_test

METRIC = "balanced_accuracy"
TESTS = "The tests are two-sided, with one pair of means over seeds for each dataset. Only equal means tie."


def table3(results: Results, datasets: Sequence[str]) -> Table:
    models = ["tabular_resnet", "gmu_s"]
    cells = select(results.summary(), metric=METRIC, model=models)
    printed = counterparts().root["tabular"].models
    quoted = _quoted({name: label(model) for name, model in printed.items() if model in models})
    absent = [name for name in quoted["dataset"].unique() if name not in datasets]
    notes = _notes(cells, quoted[quoted["dataset"].isin(datasets)])
    if absent:
        count = "The" if len(absent) == quoted["dataset"].nunique() else f"{len(absent)} of the"
        which = f" ({', '.join(absent)})" if len(absent) < 10 else ""
        notes.append(f"{count} paper's 27 datasets were not run{which}.")
    quoted = quoted[quoted["dataset"].isin(datasets)]
    panels = {"": _scores(cells, quoted, datasets, models)}
    tests = results.comparisons()
    if not (tests := tests[tests["a"].isin(models) & tests["b"].isin(models)]).empty:
        panels["Across datasets"] = comparison_grid(tests)
        notes.append(f"{TESTS} Holm's correction covers all the tests between our runs in Table 13.")
    return Table(panels, _numbers(cells, quoted), notes)


def table13(results: Results, datasets: Sequence[str], models: Sequence[str]) -> Table:
    summary = results.summary()
    cells, quoted = select(summary, metric=METRIC), _quoted(counterparts().root["tabular"].quoted)
    panels = {"": _scores(cells, quoted, list(dict.fromkeys([*datasets, *quoted["dataset"]])), models)}
    tests = {"Between our runs": results.comparisons(), "Against the quoted scores": _against_quoted(cells, quoted)}
    panels |= {title: comparison_grid(rows) for title, rows in tests.items() if not rows.empty}
    notes = [*_notes(cells, quoted), f"{TESTS} Holm's correction runs within each panel."]
    if len(sizes := summary[summary["metric"] == "parameters"].groupby("model", sort=False)["mean"].mean()):
        notes.append(f"Mean parameters: {'; '.join(f'{label(model)} {size:,.0f}' for model, size in sizes.items())}.")
    return Table(panels, _numbers(cells, quoted), notes)


def _quoted(models: Mapping[str, str]) -> pd.DataFrame:
    """The paper's scores for `models`, which maps their printed names to ours, in the form of summary cells."""
    cells = select(published("13"), metric=METRIC, model=list(models))
    names = cells["model"].map(models) + " (quoted)"
    dataset = cells["dataset"].replace(
        {name: ours[0] for name, ours in counterparts().root["tabular"].datasets.items()}
    )
    return pd.DataFrame({"dataset": dataset, "model": names, "metric": METRIC, "mean": cells["value"]})


def _scores(cells: pd.DataFrame, quoted: pd.DataFrame, datasets: Sequence[str], models: Sequence[str]) -> pd.DataFrame:
    rows = {name: f"{name} †" if name in _unverified(cells) else name for name in datasets}
    ours = grid(cells, "dataset", "model", row_names=rows, column_names={model: label(model) for model in models})
    if quoted.empty:
        return ours
    theirs = grid(quoted, "dataset", "model", row_names=rows)
    theirs.loc[[name not in set(quoted["dataset"]) for name in datasets]] = "–"
    return ours.join(theirs)


def _against_quoted(cells: pd.DataFrame, quoted: pd.DataFrame) -> pd.DataFrame:
    challengers = cells[cells["model"].map(role) != "baseline"]
    paired = challengers.merge(quoted, on="dataset", suffixes=("", "_quoted"))
    rows = []
    for (model, other), pairs in paired.groupby(["model", "model_quoted"], sort=False):
        name, a, b = f"{label(model)} against {other}", pairs["mean"], pairs["mean_quoted"]
        gap = bootstrap_interval(a - b, seed=derive_seed("comparison", name))
        # The paper prints four decimals.
        test = paired_test(a.round(4), b)
        rows.append({"name": name, **asdict(test), "difference": gap.mean, "low": gap.low, "high": gap.high})
    tests = pd.DataFrame(rows)
    return tests.assign(holm_pvalue=holm(tests["pvalue"])) if rows else tests


def _unverified(cells: pd.DataFrame) -> set[str]:
    return set(cells.loc[cells["source"] == UNVERIFIED, "dataset"]) if "source" in cells else set()


def _notes(cells: pd.DataFrame, quoted: pd.DataFrame) -> list[str]:
    notes = [interval_note(cells)]
    if not quoted.empty:
        notes.append("Columns marked as quoted are copied from the paper, and were not run.")
    if _unverified(cells):
        notes.append("† Read from a copy whose row order is unverified, so its split may differ from the paper's.")
    return notes


def _numbers(cells: pd.DataFrame, quoted: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([cells.assign(status="measured"), quoted.assign(status="quoted, not run")], ignore_index=True)
