"""Tables 14 to 16, each beside the published values."""

import math
from collections.abc import Sequence

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import NOT_RUN
from gmulab.report.published import published

KEYS = ["dataset", "setting", "model", "metric"]


def _beside_published(measured: pd.DataFrame, table: str) -> pd.DataFrame:
    """One row for each cell that was measured or printed, with the printed value as `published`."""
    printed = published(table)[[*KEYS, "value"]].rename(columns={"value": "published"}).fillna({"setting": ""})
    measured = measured.drop(columns=["study", "seed"]).fillna({"setting": ""})
    return measured.merge(printed, how="outer", on=KEYS)


def _text(value: float, pattern: str, missing: str = NOT_RUN) -> str:
    return missing if math.isnan(value) else format(value, pattern)


def _times(results: Results, table: str, baseline: str, mean: bool) -> Table:
    printed = select(published(table), metric="ms_per_sample")
    measured = select(results.metrics(), dataset=list(printed["dataset"]), model=list(printed["model"]))
    measured = select(measured, metric=["ms_per_sample", "time_ratio", "time_ratio_q1", "time_ratio_q3"])
    data = _beside_published(measured, table)
    cells = data.set_index(["dataset", "model", "metric"])
    ours, theirs = cells["value"], cells["published"]

    def line(times: Sequence[float], ratio: str, paper: Sequence[float]) -> list[str]:
        return [
            *(_text(t, "#.3g").removesuffix(".") for t in times),
            ratio,
            *(f"{t:g}" for t in paper),
            f"{paper[1] / paper[0]:.2f}",
        ]

    lines = {}
    for dataset, model in printed.loc[printed["model"] != baseline, ["dataset", "model"]].itertuples(index=False):
        pair = [(dataset, name, "ms_per_sample") for name in (baseline, model)]
        ratio = NOT_RUN
        if (dataset, model, "time_ratio") in ours:
            median, low, high = (ours[dataset, model, f"time_ratio{end}"] for end in ("", "_q1", "_q3"))
            ratio = f"{median:.2f} ({low:.2f}–{high:.2f})"
        lines[dataset, model] = line(list(ours[pair]), ratio, list(theirs[pair]))
    if mean:
        # A mean over some of the datasets would not be the paper's mean.
        by_model = select(data, metric="ms_per_sample").groupby("model")[["value", "published"]]
        means = by_model.agg(lambda column: column.mean(skipna=False)).loc[[baseline, model]]
        times = list(means["value"])
        lines["Mean", model] = line(times, _text(times[1] / times[0], ".2f"), list(means["published"].round(5)))
    columns = [baseline, "GMU", "Ratio", f"{baseline}, paper", "GMU, paper", "Ratio, paper"]
    index = pd.MultiIndex.from_tuples(lines, names=["Dataset", "Network"])
    batches = measured.groupby("batch", sort=False)["dataset"].unique()
    sizes = (f"{size:.0f}" + f" ({', '.join(names)})" * (len(batches) > 1) for size, names in batches.items())
    notes = [
        f"Measured on {'; '.join(measured['hardware'].unique())}. Batch size: {', '.join(sizes)}.",
        f"Medians of {measured['rounds'].max():.0f} interleaved rounds, with the ratio's quartiles.",
    ]
    return Table({"": pd.DataFrame(list(lines.values()), index=index, columns=columns)}, data, notes)


def table14(results: Results) -> Table:
    return _times(results, "14", "Resnet", mean=True)


def table15(results: Results) -> Table:
    return _times(results, "15", "CNN", mean=False)


def table16(results: Results) -> Table:
    measured = select(results.metrics(), metric=["params_millions", "params_change_percent"])
    data = _beside_published(measured[["study", "seed", *KEYS, "value"]], "16")
    cells, lines = data.set_index(KEYS), {}
    for key in select(measured, metric="params_millions")[KEYS[:3]].itertuples(index=False, name=None):
        size = cells.loc[(*key, "params_millions")]
        lines[key] = [f"{1e6 * size['value']:,.0f}", "", _text(size["published"], "g", ""), ""]
        if key[2] != "baseline":
            change = cells.loc[(*key, "params_change_percent")]
            lines[key][1::2] = f"{change['value']:+.3f}", _text(change["published"], "+g", "")
    columns = ["Parameters", "Change, %", "Millions, paper", "Change, %, paper"]
    index = pd.MultiIndex.from_tuples(lines, names=["Dataset", "Network", "First layer"])
    notes = [
        "The paper's smallNORB counts fit a network with one input channel, a 5x5 second layer and a hidden dense "
        "layer, which is not the one that is trained. The tabular rows are means over the 27 datasets."
    ]
    return Table({"": pd.DataFrame(list(lines.values()), index=index, columns=columns)}, data, notes)
