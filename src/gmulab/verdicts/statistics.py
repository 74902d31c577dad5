"""A study's summary.csv and comparisons.csv, from its metrics.csv."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from gmulab.errors import GmulabError
from gmulab.frames import read_csv, write_csv
from gmulab.report.seeds import on_shared_seeds
from gmulab.seeds import derive_seed
from gmulab.stats.intervals import bootstrap_interval
from gmulab.stats.paired import holm, paired_test
from gmulab.stats.summaries import summarise_seeds

_DECLARED = ("name", "family", "a", "b", "metric", "alternative")
_FOUND = ("pairs", "wins", "losses", "ties", "pvalue", "difference", "low", "high")


def summarise(metrics: str, summary: str, tests: str, comparisons: Sequence[Mapping[str, Any]]) -> None:
    """Write the cells of `metrics` to `summary`, and the declared `comparisons` to `tests`."""
    scores = read_csv(Path(metrics))
    write_csv(summarise_seeds(scores), Path(summary))
    rows = [row for comparison in comparisons if (row := _compare(scores, comparison))]
    found = pd.DataFrame(rows, columns=[*_DECLARED, *_FOUND])
    found["holm_pvalue"] = found.groupby("family")["pvalue"].transform(holm)
    write_csv(found, Path(tests))


def _compare(scores: pd.DataFrame, comparison: Mapping[str, Any]) -> dict[str, Any] | None:
    """The row of one declared comparison, or None if it has no pairs at this scale."""
    rows = scores[scores["metric"] == comparison["metric"]]
    if rows.empty:
        return None
    for column, values in comparison["where"].items():
        rows = rows[rows[column].isin(values)]
    rows = rows[rows["model"].isin([comparison["a"], comparison["b"]])]
    cells = summarise_seeds(on_shared_seeds(rows, comparison["across"]))
    a, b = (cells[cells["model"] == comparison[side]].set_index(list(comparison["across"]))["mean"] for side in "ab")
    if not (a.index.is_unique and b.index.is_unique):
        raise GmulabError(f'the comparison "{comparison["name"]}" has several cells for one value of its "across"')
    a, b = a.align(b, join="inner")
    if a.empty:
        return None
    interval = bootstrap_interval(a - b, seed=derive_seed("comparison", comparison["name"]))
    return {
        **{key: comparison[key] for key in _DECLARED},
        **asdict(paired_test(a, b, alternative=comparison["alternative"])),
        "pairs": len(a),
        "difference": interval.mean,
        "low": interval.low,
        "high": interval.high,
    }
