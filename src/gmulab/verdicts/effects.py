"""From a study's metrics to the effects that one claim is about."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from gmulab.errors import GmulabError
from gmulab.plan.claims import Claim, Filter


def relevant(claim: Claim, metrics: pd.DataFrame) -> pd.DataFrame:
    """The rows that `where` and `without` leave, on the first of the claim's `datasets` that has any."""
    rows = _matching(metrics, claim.where)
    for column, values in claim.without.items():
        rows = rows[~_has(rows, column, values)]
    if claim.datasets:
        present = [name for name in claim.datasets if name in set(rows["dataset"])]
        rows = rows[rows["dataset"].isin(present[:1])]
    return rows


def effects(claim: Claim, rows: pd.DataFrame) -> pd.DataFrame:
    """A `value` for each combination of the columns `each` and `across`. A ratio's is its logarithm."""
    a = _side(claim, rows, claim.a)
    if claim.b is None or a.empty:
        return a
    if (b := _side(claim, rows, claim.b)).empty:
        return b
    pairs = a.merge(b, on=[key for key in a if key in b and key != "value"], suffixes=("", "_b"))
    return pairs.assign(value=pairs["value"] - pairs.pop("value_b"))


def _side(claim: Claim, rows: pd.DataFrame, side: Filter) -> pd.DataFrame:
    if (rows := _matching(rows, side)).empty:
        return rows
    # A column that this side fixes, as in one model against each of several, cannot also pair it with the other.
    keys = [key for key in claim.each if claim.b is None or len(side.get(key, ())) != 1] + list(claim.across)
    if missing := [key for key in [*keys, *(["width"] if claim.reach else [])] if key not in rows]:
        raise GmulabError(f'the metrics of {claim.study} have no column "{missing[0]}"')
    rows = _widths_needed(rows, claim.reach) if claim.reach else rows
    if claim.effect == "ratio":
        with np.errstate(divide="ignore", invalid="ignore"):
            rows = rows.assign(value=np.log(rows["value"]))
    # Unlike pandas' mean, numpy's does not pass over a value that is missing.
    return rows.groupby(keys, sort=False)["value"].agg(lambda values: values.to_numpy().mean()).reset_index()


def _widths_needed(rows: pd.DataFrame, reach: float) -> pd.DataFrame:
    """The least width at which each curve is at `reach`. If it never is, that counts as twice the widest."""
    curves = [column for column in rows if column not in ("setting", "width", "value")]
    widest = rows.groupby(curves, dropna=False)["width"].transform("max")
    needed = rows.assign(value=rows["width"].where(rows["value"] >= reach, 2 * widest))
    return needed.groupby(curves, dropna=False, sort=False)["value"].min().reset_index()


def _matching(rows: pd.DataFrame, wanted: Filter) -> pd.DataFrame:
    for column, values in wanted.items():
        rows = rows[_has(rows, column, values)]
    return rows


def _has(rows: pd.DataFrame, column: str, values: Sequence[object]) -> pd.Series:
    # A small scale leaves experiments out, and their columns with them.
    if column not in rows:
        return pd.Series(False, rows.index)
    if pd.api.types.is_numeric_dtype(rows[column]):
        return rows[column].isin(values)
    pattern = re.compile("|".join(".*".join(map(re.escape, str(value).split("*"))) for value in values))
    return rows[column].isin([text for text in rows[column].unique() if pattern.fullmatch(str(text))])
