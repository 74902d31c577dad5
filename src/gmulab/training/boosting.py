"""Fitting XGBoost, for the studies on tables and for `gmulab compare`."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xgboost
from sklearn.utils.class_weight import compute_sample_weight

from gmulab.data.dataset import Split


def fit_trees(
    train: Split,
    settings: Mapping[str, Any],
    *,
    classes: int,
    rounds: int,
    seed: int,
    threads: int,
    class_weights: bool = True,
    validation: Split | None = None,
    patience: int = 0,
    out_of_time: Callable[[], bool] | None = None,
) -> xgboost.Booster:
    """Boost for `rounds` rounds with XGBoost's own `settings`. With no `classes` the task is regression.

    With `validation` rows, it stops once `patience` rounds have not lowered their loss, and keeps the trees up to the
    best round. It also stops after any round at which it is `out_of_time()`.
    """

    def matrix(rows: Split, reference: xgboost.DMatrix | None = None) -> xgboost.DMatrix:
        weights = compute_sample_weight("balanced", rows.y) if class_weights else None
        return xgboost.QuantileDMatrix(rows.x, rows.y, weight=weights, nthread=threads, ref=reference)

    parameters = {**settings, **_objective(classes), "seed": seed % 2**31, "nthread": threads}
    training_rows = matrix(train)
    watched = []
    callbacks: list[xgboost.callback.TrainingCallback] = []
    if validation is not None:
        watched.append((matrix(validation, training_rows), "validation"))
        callbacks.append(xgboost.callback.EarlyStopping(rounds=patience, save_best=True))
    # This goes last. XGBoost calls no later callback once one says to stop, and early stopping must see every round.
    if out_of_time:
        callbacks.append(_Deadline(out_of_time))
    return xgboost.train(parameters, training_rows, rounds, evals=watched, callbacks=callbacks, verbose_eval=False)


def class_probabilities(trees: xgboost.Booster, x: np.ndarray) -> np.ndarray:
    """The probabilities (n, classes) that `trees` give the rows `x`."""
    predicted = trees.inplace_predict(x)
    # For two classes, XGBoost gives only the probability of the second.
    return np.column_stack([1 - predicted, predicted]) if predicted.ndim == 1 else predicted


def _objective(classes: int) -> dict[str, Any]:
    if classes == 0:
        return {"objective": "reg:squarederror"}
    if classes == 2:
        return {"objective": "binary:logistic"}
    return {"objective": "multi:softprob", "num_class": classes}


class _Deadline(xgboost.callback.TrainingCallback):
    def __init__(self, out_of_time: Callable[[], bool]) -> None:
        super().__init__()
        self.out_of_time = out_of_time

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        return self.out_of_time()
