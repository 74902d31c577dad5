"""Tables 14 to 16, each beside the published values."""

import math

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import not_run_notes
from gmulab.report.published import published

KEYS = ["dataset", "setting", "model", "metric"]
ORDER = "GMU-k is a first layer of GMUs of order k."


def _beside_published(measured: pd.DataFrame, table: str) -> pd.DataFrame:
    """One row for each cell that was measured or printed, with the printed value as `published`."""
    printed = published(table)[[*KEYS, "value"]].rename(columns={"value": "published"}).fillna({"setting": ""})
    measured = measured.drop(columns=["study", "seed"]).fillna({"setting": ""})
    return measured.merge(printed, how="outer", on=KEYS)


def _text(value: float, pattern: str) -> str:
    return "–" if math.isnan(value) else format(value, pattern)


def _timings(results: Results, table: str) -> pd.DataFrame:
    printed = select(published(table), metric="ms_per_sample")
    measured = select(results.metrics(), dataset=list(printed["dataset"]), model=list(printed["model"]))
    return select(measured, metric=["ms_per_sample", "time_ratio", "time_ratio_q1", "time_ratio_q3"])


def _times(data: pd.DataFrame, table: str, baseline: str) -> dict[tuple[str, str], list[str]]:
    """The cells of each dataset and GMU network that was timed, in the paper's order."""
    cells = data.set_index(["dataset", "model", "metric"])
    lines = {}
    for dataset, model in select(published(table), metric="ms_per_sample")[["dataset", "model"]].to_numpy():
        if (dataset, model, "time_ratio") in cells.index:
            times = cells.loc[[(dataset, name, "ms_per_sample") for name in (baseline, model)]]
            median, low, high = (cells["value"][dataset, model, f"time_ratio{end}"] for end in ("", "_q1", "_q3"))
            lines[dataset, model] = _line(times, f"{median:.2f} ({low:.2f}–{high:.2f})")
    return lines


def _line(times: pd.DataFrame, by_round: str) -> list[str]:
    """A row of the table, from the `times` of the baseline and then of the GMU network."""
    ours = list(times["value"])
    theirs = list(times["published"])
    return [
        *(f"{time:#.3g}".removesuffix(".") for time in ours),
        f"{ours[1] / ours[0]:.2f}",
        by_round,
        *(f"{time:.4f}" if time < 1 else f"{time:g}" for time in theirs),
        f"{theirs[1] / theirs[0]:.2f}",
    ]


def _columns(baseline: str, gmu: str) -> list[str]:
    return [baseline, gmu, "Ratio", "Ratio by round", f"{baseline}, paper", f"{gmu}, paper", "Ratio, paper"]


def _timing_notes(measured: pd.DataFrame, data: pd.DataFrame) -> list[str]:
    batches = measured.groupby("batch", sort=False)["dataset"].unique()
    sizes = (f"{size:.0f}" + f" for {' and '.join(names)}" * (len(batches) > 1) for size, names in batches.items())
    absent = [name for name in data["dataset"].unique() if name not in set(measured["dataset"])]
    return [
        f"Measured on {'; '.join(measured['hardware'].unique())}. Batch size: {', '.join(sizes)}.",
        f"Each time is the median of {measured['rounds'].max():.0f} rounds, in which the networks take turns, and "
        "Ratio divides the row's two times. Ratio by round is the median and quartiles of the ratios within the "
        "rounds. Where the two differ, the machine's speed varied, which affects the ratio by round less.",
        *not_run_notes(absent),
    ]


def table14(results: Results) -> Table:
    measured = _timings(results, "14")
    data = _beside_published(measured, "14")
    lines = {dataset: line for (dataset, _), line in _times(data, "14", "Resnet").items()}
    times = select(data, metric="ms_per_sample")
    # A mean over some of the datasets would not be the paper's mean.
    if times["value"].notna().all():
        means = times.groupby("model")[["value", "published"]].mean()
        lines["Mean"] = _line(means.loc[["Resnet", "GMU-Resnet"]], "–")
    panel = pd.DataFrame.from_dict(lines, orient="index", columns=_columns("ResNet", "GMU-S"))
    notes = ["GMU-S is the ResNet with a first layer of GMUs, which the paper calls GMU-Resnet here."]
    return Table({"": panel.rename_axis("Dataset")}, data, [*notes, *_timing_notes(measured, data)])


def table15(results: Results) -> Table:
    measured = _timings(results, "15")
    data = _beside_published(measured, "15")
    lines = _times(data, "15", "CNN")
    index = pd.MultiIndex.from_tuples(lines, names=["Dataset", "First layer"])
    panel = pd.DataFrame(list(lines.values()), index=index, columns=_columns("CNN", "GMU"))
    return Table({"": panel}, data, [ORDER, *_timing_notes(measured, data)])


def table16(results: Results) -> Table:
    measured = select(results.metrics(), metric=["params_millions", "params_change_percent"])
    data = _beside_published(measured[["study", "seed", *KEYS, "value"]], "16")
    cells = data.set_index(KEYS)
    lines = {}
    for key in select(measured, metric="params_millions")[KEYS[:3]].itertuples(index=False, name=None):
        size = cells.loc[(*key, "params_millions")]
        lines[key] = [f"{1e6 * size['value']:,.0f}", "–", _text(size["published"], "g"), "–"]
        if key[2] != "baseline":
            change = cells.loc[(*key, "params_change_percent")]
            lines[key][1::2] = f"{change['value']:+.3f}", _text(change["published"], "+g")
    columns = ["Parameters", "Change, %", "Millions, paper", "Change, %, paper"]
    index = pd.MultiIndex.from_tuples(lines, names=["Dataset", "Network", "First layer"])
    notes = [
        f"{ORDER} GMU-S mixes orders 0 to 3, and in GMU-D a unit learns one row and uses its powers. A change is from "
        "the baseline above it.",
        "The paper's smallNORB counts fit a network with one input channel, a 5x5 second layer and a hidden dense "
        "layer, which is not the one that is trained. The tabular rows are means over the 27 datasets.",
    ]
    return Table({"": pd.DataFrame(list(lines.values()), index=index, columns=columns)}, data, notes)
