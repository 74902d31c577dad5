"""What a reader needs beside a claim's effect: what it was tested across, its wins and losses, and related numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gmulab.config.claims import Claim
from gmulab.stats.paired import paired_test
from gmulab.verdicts.effects import NoMatch, effects

_UNITS = {"seed": "seeds", "dataset": "datasets", "setting": "settings"}


def unit(claim: Claim) -> str:
    """What the claim is tested across."""
    if claim.test == "exact":
        return "exact values"
    return " and ".join(_UNITS.get(column, column) for column in claim.across)


def wins(claim: Claim, metrics: pd.DataFrame) -> dict[str, Any]:
    """Count the claim's wins and losses across datasets, or across settings if it has `also_across`.

    `also_across` marks a claim that the paper itself tests across settings, such as corruptions. Such a claim also gets
    the p-value of that test. The result is empty for a claim that neither count applies to.
    """
    by_dataset = claim.across == ("dataset",) and claim.b is not None and claim.effect == "difference"
    if claim.each or not (claim.also_across or by_dataset):
        return {}
    columns = ("dataset", "setting") if claim.also_across else claim.across
    values = effects(claim.model_copy(update={"across": columns}), metrics).values["value"].to_numpy()
    if not np.isfinite(values).all():
        return {}
    test = paired_test(values, np.zeros_like(values), alternative="less" if claim.above is None else "greater")
    found: dict[str, Any] = {"pairs": len(values), "wins": test.wins, "losses": test.losses}
    if claim.also_across:
        found |= {"second_unit": claim.also_across, "second_pvalue": test.pvalue}
    return found


def absent(claim: Claim, made: Mapping[str, Any]) -> str:
    """For a claim across datasets, a sentence on how many of the paper's datasets were not run, if any.

    `made` is the provenance of the study's metrics.
    """
    for difference in made.get("differences", ()):
        if difference["key"] == "datasets" and claim.across == ("dataset",):
            lacking = set(difference["paper"]) - (set(difference["ours"]) - set(made["exclude"]))
            if lacking:
                return f"Of the paper's {len(difference['paper'])} tabular datasets, {len(lacking)} were not run."
    return ""


def beside(claim: Claim, metrics: pd.DataFrame) -> str:
    """The text of the claim's `beside` with its figures filled in, or nothing if they were not measured."""
    if claim.beside is None:
        return ""
    filters = claim.beside.model_dump(exclude={"text"}, exclude_none=True)
    measure = claim.model_copy(update=filters | {"each": ()})
    try:
        values = effects(measure, metrics).values
    except NoMatch:
        return ""
    ordered = np.sort(values["value"])
    figures = {
        "{effect}": f"{ordered.mean():+.3f}",
        "{median}": f"{np.median(ordered):.3g}",
        "{without_best_two}": f"{ordered[:-2].mean():+.3f}" if len(ordered) > 2 else None,
    }
    text = claim.beside.text
    for placeholder, figure in figures.items():
        if placeholder not in text:
            continue
        if figure is None:
            return ""
        text = text.replace(placeholder, figure)
    return text
