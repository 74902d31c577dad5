"""The leaderboard: each arm's accuracy and cost, and then the verdicts."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gmulab.report.content import Results, Table, select
from gmulab.report.grids import grid
from gmulab.report.labels import heading, readable
from gmulab.report.seeds import on_shared_seeds, seed_notes
from gmulab.stats.power import MOST
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL, summarise_seeds
from gmulab.studies.images.arms import Labels
from gmulab.studies.images.leaderboard.verdicts import verdicts
from gmulab.studies.images.scores import MEAN, describe, with_means

TESTS = {"clean": "Clean", "corrupted": "Corrupted"}
COSTS = {"training_time": ("Training time", "{:.2f}×"), "inference_time": ("Inference time", "{:.2f}×")}
COSTS["parameters"] = ("Parameters", "{:,.0f}")
_PHRASES = {
    "better": "better than",
    "worse": "worse than",
    "no difference": "no different from",
    "inconclusive": "not yet told apart from",
}


def table(results: Results, labels: Labels, pairs: Sequence[tuple[str, str]], margins: Mapping[str, float]) -> Table:
    metrics = results.metrics()
    accuracies = select(metrics, metric="accuracy")
    names = dict(labels)
    panels = {}
    bold = {}
    numbers = []
    findings = []
    for dataset, own in accuracies.groupby("dataset", sort=False):
        scores = _scores(on_shared_seeds(own, ["dataset"]))
        costs = select(metrics, dataset=dataset, metric=list(COSTS)).rename(columns={"value": "mean"})
        title = describe(str(dataset), own, heading)
        panels[title], bold[title] = _ranking(scores, costs, names)
        judged = verdicts(own, pairs, margins)
        for model, rows in judged.groupby("model", sort=False):
            name = names[str(model)]
            findings += _sentences(name, readable(str(dataset)), rows, names)
            panels[f"Verdicts on {name}, on {readable(str(dataset))}"] = _verdict_panel(rows, names)
        numbers += [each.assign(dataset=dataset) for each in (scores, costs[["model", "metric", "mean"]], judged)]
    data = pd.concat(numbers, ignore_index=True)
    order = [
        "dataset",
        "model",
        "rival",
        "metric",
        "mean",
        "low",
        "high",
        "n",
        "verdict",
        "seeds_needed",
        "holm_pvalue",
    ]
    return Table(panels, data[order], _notes(metrics, accuracies, names, margins), bold, findings)


def _scores(accuracies: pd.DataFrame) -> pd.DataFrame:
    """The clean and the corrupted accuracy of each arm."""
    cells = select(summarise_seeds(with_means(accuracies)), setting=["clean", MEAN])
    return cells.assign(metric=cells["setting"].replace({MEAN: "corrupted"}))


def _ranking(
    scores: pd.DataFrame, costs: pd.DataFrame, names: Mapping[str, str]
) -> tuple[pd.DataFrame, list[tuple[int, str]]]:
    """The panel, with the most robust arm first, and the places of its best accuracies."""
    means = scores.pivot(index="model", columns="metric", values="mean")
    tests = {test: title for test, title in TESTS.items() if test in means}
    means = means.sort_values(list(tests)[::-1], ascending=False)
    panel = grid(scores, "model", "metric", row_names={name: names[name] for name in means.index}, column_names=tests)
    values = costs.pivot(index="model", columns="metric", values="mean").loc[means.index]
    for metric, (title, form) in COSTS.items():
        panel[title] = [form.format(value) for value in values[metric]]
    # Scores that print alike share the first place.
    printed = means.round(3).reset_index(drop=True)
    best = [
        (row, title) for test, title in tests.items() for row in printed.index[printed[test] == printed[test].max()]
    ]
    return panel.rename_axis("Network"), best


def _verdict_panel(judged: pd.DataFrame, names: Mapping[str, str]) -> pd.DataFrame:
    rows = [
        {
            "Images": TESTS[row.metric],
            "Against": names[row.rival],
            "Verdict": row.verdict,
            "Difference [95%]": f"{row.mean:+.3f}"
            + ("" if math.isnan(row.low) else f" [{row.low:+.3f}, {row.high:+.3f}]"),
            "Seeds needed": _seeds_needed(row),
        }
        for row in judged.itertuples()
    ]
    panel = pd.DataFrame(rows).set_index(["Images", "Against"])
    return panel if panel["Seeds needed"].any() else panel.drop(columns="Seeds needed")


def _seeds_needed(row: Any) -> str:
    if row.verdict != "inconclusive":
        return ""
    if row.n < FEWEST_FOR_AN_INTERVAL:
        return f"at least {FEWEST_FOR_AN_INTERVAL}"
    return f"over {MOST:,}" if pd.isna(row.seeds_needed) else f"about {row.seeds_needed:,}"


def _sentences(name: str, dataset: str, rows: pd.DataFrame, names: Mapping[str, str]) -> list[str]:
    """One for each test, such as "On clean images from MNIST, A is better than B. It is worse than C"."""
    sentences = []
    for test, own in rows.groupby("metric", sort=False):
        parts = []
        for verdict, phrase in _PHRASES.items():
            rivals = [f"“{names[rival]}”" for rival in own.loc[own["verdict"] == verdict, "rival"]]
            if rivals:
                parts.append(f"{phrase} {' and '.join(filter(None, [', '.join(rivals[:-1]), rivals[-1]]))}")
        sentences.append(f"On {test} images from {dataset}, {name} is {'. It is '.join(parts)}.")
    return sentences


def _notes(
    metrics: pd.DataFrame, accuracies: pd.DataFrame, names: Mapping[str, str], margins: Mapping[str, float]
) -> list[str]:
    hardware = "; ".join(filter(None, metrics["hardware"].unique()))
    return [
        "Corrupted is the mean accuracy over the corruptions, and the best accuracies are in bold.",
        *seed_notes(accuracies, ["dataset"], name=names.__getitem__),
        f"Times are multiples of the convolution's, for one batch ({hardware}).",
        "A verdict is on the difference in accuracy, with its 95% interval. It is no difference if that lies within "
        f"{margins['clean']:g} on clean images, or {margins['corrupted']:g} on corrupted ones. Better and worse are at "
        "the 5% level, after Holm's correction over the rivals.",
        "An inconclusive verdict gives the seeds that would have an 80% chance of deciding it.",
    ]
