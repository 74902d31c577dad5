"""From a study's metrics to the effects that one claim is about."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gmulab.config.claims import Claim, Filter, wildcard
from gmulab.errors import GmulabError, did_you_mean
from gmulab.report.labels import readable
from gmulab.training.metrics import METRICS
from gmulab.verdicts.fronts import lead_of_front, with_parameters

NO_DATA = "this run lacked the data"


class NoMatch(Exception):
    """A filter left no rows. The message says which, and `reason` says it in a few words."""

    def __init__(self, message: str, reason: str = "this run left it out") -> None:
        super().__init__(message)
        self.reason = reason


class Effects(NamedTuple):
    """The effects that a claim is tested on.

    `values` has a row for each combination of the claim's `each` and `across` columns. For a ratio, the column `value`
    holds its logarithm. The column `unbounded` matters only for a claim with `reach`. It marks a value that rests on a
    guessed width, because no width tried reached the score, and whose true size could break the claim.

    `absent` lists the parts that the claim names but that were not run.
    """

    values: pd.DataFrame
    datasets: list[str]
    absent: list[str]


def effects(claim: Claim, metrics: pd.DataFrame) -> Effects:
    if claim.datasets and set(claim.datasets).isdisjoint(metrics["dataset"]):
        name = readable(claim.datasets[0])
        raise NoMatch(f"No result has the dataset {name}.", NO_DATA)
    rows = _matching(metrics, claim.where)
    for column, values in claim.without.items():
        _require(claim, rows, [column])
        rows = rows[~_has(rows, column, values)]
    if claim.datasets:
        present = [name for name in claim.datasets if name in set(rows["dataset"])]
        rows = _matching(rows, {"dataset": tuple(present[:1] or claim.datasets)})
    sides = [(side, _matching(rows, side)) for side in (claim.a, claim.b) if side]
    if claim.front:
        leads = _leads_of_fronts(claim, *(with_parameters(own, metrics) for _, own in sides))
        return Effects(leads, list(rows["dataset"].unique()), [])
    absent = [
        str(value)
        for side, own in sides
        for column in claim.each
        for value in side.get(column, ())
        if not _has(own, column, [value]).any()
    ]
    a, *others = (_side(claim, side, own) for side, own in sides)
    # If no width reached the score, the true width may be larger than our guess. For side `a` that would raise the
    # effect, which could break an upper bound. For side `b` it would lower the effect, which could break a lower bound.
    pairs = a.assign(unbounded=a["unreached"] & (claim.below is not None))
    for b in others:
        pairs = pairs.merge(
            b, on=[key for key in a if key in b and key not in ("value", "unreached")], suffixes=("", "_b")
        )
        pairs["value"] -= pairs["value_b"]
        pairs["unbounded"] |= pairs["unreached_b"] & (claim.above is not None)
    if pairs.empty:
        raise NoMatch("No result of one side has a partner on the other.")
    return Effects(pairs, list(sides[0][1]["dataset"].unique()), absent)


def mean_of(metrics: pd.DataFrame, where: Filter) -> float:
    """The mean of the rows `where`, or NaN if there are none."""
    try:
        return float(_matching(metrics, where)["value"].mean())
    except NoMatch:
        return np.nan


def _side(claim: Claim, side: Filter, rows: pd.DataFrame) -> pd.DataFrame:
    # A claim may set one model against each of several. The side with the single model is then not grouped by that
    # column, so that its rows pair with those of every model on the other side.
    keys = [key for key in claim.each if not claim.b or len(side.get(key, ())) != 1] + list(claim.across)
    _require(claim, rows, [*keys, *(["width"] if claim.reach else [])])
    metrics = rows["metric"].unique()
    if len(metrics) > 1:
        raise GmulabError(f'it would average the metrics {", ".join(metrics)}. Choose one under "where".')
    rows = _widths_needed(rows, claim.reach) if claim.reach else rows.assign(unreached=False)
    if claim.effect == "ratio":
        with np.errstate(divide="ignore", invalid="ignore"):
            rows = rows.assign(value=np.log(rows["value"]))
    # Unlike pandas' mean, numpy's does not pass over a value that is missing.
    means = {"value": lambda values: values.to_numpy().mean(), "unreached": "any"}
    return rows.groupby(keys, sort=False).agg(means).reset_index()


def _leads_of_fronts(claim: Claim, a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    keys = [*claim.each, *claim.across]
    _require(claim, a, keys)
    metrics = a["metric"].unique()
    if len(metrics) > 1 or any(name in METRICS and not METRICS[name].higher_is_better for name in metrics):
        raise GmulabError('a front needs one metric, in which higher is better. Choose it under "where".')
    rivals = dict(list(b.groupby(keys)))
    leads = [(*key, lead_of_front(own, rivals[key])) for key, own in a.groupby(keys, sort=False) if key in rivals]
    if not leads:
        raise NoMatch("No network of one side has a partner with a count of parameters on the other.")
    return pd.DataFrame(leads, columns=[*keys, "value"]).assign(unbounded=False)


def _widths_needed(rows: pd.DataFrame, reach: float) -> pd.DataFrame:
    """The least width at which each curve of score against width is at least `reach`.

    If no width reaches that score, we count twice the largest width tried, and mark the guess as `unreached`.
    """
    curves = [column for column in rows if column not in ("setting", "width", "value")]
    widest = rows.groupby(curves, dropna=False)["width"].transform("max")
    short = ~(rows["value"] >= reach)
    needed = rows.assign(value=rows["width"].mask(short, 2 * widest), unreached=short)
    return needed.groupby(curves, dropna=False, sort=False)[["value", "unreached"]].min().reset_index()


def _require(claim: Claim, rows: pd.DataFrame, columns: Sequence[str]) -> None:
    for column in columns:
        if column not in rows:
            raise GmulabError(
                f'the metrics of {claim.study} have no column "{column}"{did_you_mean(column, list(rows))}'
            )


def _matching(rows: pd.DataFrame, wanted: Filter) -> pd.DataFrame:
    for column, values in wanted.items():
        # A small scale leaves experiments out, and their columns with them, so a missing column is no error.
        if column in rows:
            rows = rows[_has(rows, column, values)]
        if column not in rows or rows.empty:
            raise NoMatch(f"No result has the {column} {' or '.join(readable(str(value)) for value in values)}.")
    return rows


def _has(rows: pd.DataFrame, column: str, values: Sequence[object]) -> pd.Series:
    if pd.api.types.is_numeric_dtype(rows[column]):
        return rows[column].isin(values)
    pattern = wildcard(*values)
    return rows[column].isin([text for text in rows[column].unique() if pattern.fullmatch(str(text))])
