"""Pareto fronts of score against size, for claims that one family of networks does more with as many parameters."""

import numpy as np
import pandas as pd

# The sizes at which two fronts are compared. They are evenly spaced on a logarithmic scale.
BUDGETS = 200


def with_parameters(rows: pd.DataFrame, metrics: pd.DataFrame) -> pd.DataFrame:
    """Those of `rows` whose network's size is in `metrics`, with it as the column "parameters"."""
    keys = [key for key in ("dataset", "setting", "model", "seed", "train_size", "width") if key in metrics]
    counts = metrics.loc[metrics["metric"] == "parameters", [*keys, "value"]]
    return rows.merge(counts.rename(columns={"value": "parameters"}), on=keys)


def lead_of_front(a: pd.DataFrame, b: pd.DataFrame) -> float:
    """How far the best score (`value`) in `a` is above the best in `b`, averaged over budgets of parameters.

    At each budget, only the networks with at most that many `parameters` count. The budgets run from the smallest at
    which both sides have a network, up to the size of the largest network.
    """
    smallest = max(a["parameters"].min(), b["parameters"].min())
    largest = max(a["parameters"].max(), b["parameters"].max())
    budgets = np.geomspace(smallest, largest, BUDGETS).round()
    return float(np.mean(_best_within(a, budgets) - _best_within(b, budgets)))


def _best_within(networks: pd.DataFrame, budgets: np.ndarray) -> np.ndarray:
    is_affordable = networks["parameters"].to_numpy() <= budgets[:, None]
    return np.where(is_affordable, networks["value"].to_numpy(), -np.inf).max(axis=1)
