"""Tables 3 and 13: our scores, with the paper's beside them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd

from gmulab.data.tables.options import UNVERIFIED
from gmulab.models.roles import label, role
from gmulab.report.content import Results, Table, select
from gmulab.report.grids import comparison_grid, grid, not_run_notes, wilcoxon_note
from gmulab.report.published import counterparts, published
from gmulab.report.seeds import on_shared_seeds, seed_notes
from gmulab.seeds import derive_seed
from gmulab.stats.intervals import bootstrap_interval
from gmulab.stats.paired import holm, paired_test
from gmulab.stats.summaries import summarise_seeds
from gmulab.studies.tables.glossary import glossary

METRIC = "balanced_accuracy"
TESTS = wilcoxon_note("dataset")


def table3(results: Results, datasets: Sequence[str]) -> Table:
    models = ["tabular_resnet", "gmu_s"]
    metrics = select(results.metrics(), metric=METRIC, model=models)
    cells = summarise_seeds(on_shared_seeds(metrics, ["dataset"]))
    printed = counterparts().root["tabular"].models
    quoted = _quoted({name: label(model) for name, model in printed.items() if model in models})
    notes = _notes(metrics, quoted, datasets)
    quoted = quoted[quoted["dataset"].isin(cells["dataset"])]
    panels = {"": _scores(cells, quoted, datasets, models)}
    tests = results.comparisons()
    tests = tests[tests["a"].isin(models) & tests["b"].isin(models)]
    if not tests.empty:
        panels["Across datasets"] = comparison_grid(tests)
        notes.append(f"{TESTS} Holm's correction covers all the tests between our runs in Table 13.")
    return Table(panels, _numbers(cells, quoted), notes)


def table13(results: Results, datasets: Sequence[str], models: Sequence[str]) -> Table:
    summary = results.summary()
    metrics = select(results.metrics(), metric=METRIC)
    cells = summarise_seeds(on_shared_seeds(metrics, ["dataset"]))
    quoted = _quoted(counterparts().root["tabular"].quoted)
    panels = {"": _scores(cells, quoted[quoted["dataset"].isin(cells["dataset"])], datasets, models)}
    tests = {"Between our runs": results.comparisons(), "Against the quoted scores": _against_quoted(cells, quoted)}
    panels |= {title: comparison_grid(rows) for title, rows in tests.items() if not rows.empty}
    notes = [*_notes(metrics, quoted, datasets), f"{TESTS} Holm's correction runs within each panel."]
    sizes = summary[summary["metric"] == "parameters"].groupby("model", sort=False)["mean"].mean()
    if len(sizes):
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
    datasets = [name for name in datasets if name in set(cells["dataset"])]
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
        name = f"{label(model)} against {other}"
        a = pairs["mean"]
        b = pairs["mean_quoted"]
        gap = bootstrap_interval(a - b, seed=derive_seed("comparison", name))
        # The paper prints four decimals.
        test = paired_test(a.round(4), b)
        rows.append({"name": name, **asdict(test), "difference": gap.mean, "low": gap.low, "high": gap.high})
    tests = pd.DataFrame(rows)
    return tests.assign(holm_pvalue=holm(tests["pvalue"])) if rows else tests


def _unverified(cells: pd.DataFrame) -> set[str]:
    return set(cells.loc[cells["source"] == UNVERIFIED, "dataset"]) if "source" in cells else set()


def _notes(metrics: pd.DataFrame, quoted: pd.DataFrame, datasets: Sequence[str]) -> list[str]:
    ran = set(metrics["dataset"])
    notes = [*glossary(metrics["model"]), *seed_notes(metrics, ["dataset"])]
    printed = list(quoted["dataset"].unique())
    if ran.intersection(printed):
        notes.append("Columns marked as quoted are copied from the paper, and were not run.")
    if _unverified(metrics):
        notes.append("† Read from a copy whose row order is unverified, so its split may differ from the paper's.")
    absent = [name for name in printed if name not in ran]
    if absent:
        count = "The" if absent == printed else f"{len(absent)} of the"
        which = f" ({', '.join(absent)})" if len(absent) < 10 else ""
        notes.append(f"{count} paper's {len(printed)} datasets were not run{which}.")
    return [*notes, *not_run_notes([name for name in datasets if name not in ran and name not in printed])]


def _numbers(cells: pd.DataFrame, quoted: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([cells.assign(status="measured"), quoted.assign(status="quoted, not run")], ignore_index=True)
