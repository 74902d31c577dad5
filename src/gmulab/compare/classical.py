"""The tasks that fit and store the constant guess, the linear model and XGBoost.

The linear model and XGBoost weight the classes whenever the networks' loss does. A regression is fitted to the
standardised target.
"""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import xgboost
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.deploy.fitted import TREES, Fitted
from gmulab.models.catalogue import specification
from gmulab.training.boosting import fit_trees
from gmulab.training.metrics import mean_loss
from gmulab.training.targets import standardize

# From the strongest to the weakest, so that a tie goes to the simpler model.
PENALTIES = (1000, 100, 10, 1, 0.1, 0.01)
# The logit given to a class that has no training rows. It makes that class's probability practically zero.
NEVER = -50.0
# XGBoost stops after this many rounds with no lower validation loss.
PATIENCE = 50


def constant(context: Context, *, metric: str) -> None:
    """The best guess that ignores the inputs: the classes' shares, or the mean. For `mae` it is the median."""
    data = context.dataset()
    _guess(data, data.splits["train"], metric).save(context.folder)


def linear(context: Context, *, class_weights: bool) -> None:
    """Logistic or ridge regression on standardised inputs, with the penalty that does best on the validation rows."""
    data = context.dataset()
    inner = data.with_validation().splits

    def loss(penalty: float) -> float:
        predictions = _penalised(data, inner["train"], penalty, class_weights).predict(inner["validation"].x)
        return mean_loss(inner["validation"].y, predictions, class_weights)

    penalty = min(PENALTIES, key=loss)
    context.notes["penalty"] = penalty
    _penalised(data, data.splits["train"], penalty, class_weights).save(context.folder)


def boosted(
    context: Context,
    *,
    class_weights: bool,
    trees: int,
    seed: int,
    **settings: Any,
) -> None:
    """XGBoost, with as many rounds as do best on the validation rows, up to `trees`."""
    data = context.dataset()
    description, scaled = _describe(data, data.splits["train"])
    # The ONNX export only sums the trees, so the base score must add nothing. For two classes XGBoost takes the base
    # score as a probability, and 0.5 is a logit of zero.
    settings["base_score"] = 0.5 if data.classes == 2 else 0.0
    fit = partial(
        fit_trees,
        settings=settings,
        classes=data.classes,
        seed=seed,
        threads=context.threads,
        class_weights=class_weights,
    )

    def with_scaled_target(rows: Split) -> Split:
        return Split(rows.x, scaled(rows.y))

    inner = data.with_validation().splits
    validation = with_scaled_target(inner["validation"])
    trial = fit(with_scaled_target(inner["train"]), rounds=trees, validation=validation, patience=PATIENCE)
    trees = trial.num_boosted_rounds()
    stored = fit(with_scaled_target(data.splits["train"]), rounds=trees).save_raw("ubj")
    context.notes.update(xgboost=xgboost.__version__, trees=trees)
    Fitted(description, {TREES: np.frombuffer(stored, np.uint8)}).save(context.folder)


def _penalised(data: Dataset, rows: Split, penalty: float, class_weights: bool) -> Fitted:
    if len(np.unique(rows.y)) < 2:
        return _guess(data, rows, "")
    scaler = StandardScaler()
    _, scaled = _describe(data, rows)
    weights = compute_sample_weight("balanced", rows.y) if class_weights else None
    model = Ridge(penalty) if data.regression else LogisticRegression(C=1 / penalty, max_iter=300)
    # With a weak penalty and separable classes, the solver may not converge. Its last weights are still usable.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(scaler.fit_transform(rows.x.astype(float)), scaled(rows.y), weights)
    slopes = np.atleast_2d(model.coef_) / scaler.scale_
    weight = np.zeros((data.classes or 1, rows.x.shape[1]))
    bias = np.full(data.classes or 1, NEVER)
    outputs = [0] if data.regression else model.classes_
    bias[outputs] = 0
    # For two classes, scikit-learn gives only the log-odds of the second.
    fitted = outputs[-len(slopes) :]
    weight[fitted] = slopes
    bias[fitted] = model.intercept_ - slopes @ scaler.mean_
    return _layer(data, rows, weight, bias)


def _guess(data: Dataset, rows: Split, metric: str) -> Fitted:
    if data.regression:
        bias = np.array([np.median(_describe(data, rows)[1](rows.y)) if metric == "mae" else 0.0])
    else:
        bias = np.log(np.maximum(np.bincount(rows.y, minlength=data.classes) / len(rows), np.exp(NEVER)))
    return _layer(data, rows, np.zeros((len(bias), rows.x.shape[1])), bias)


def _layer(data: Dataset, rows: Split, weight: np.ndarray, bias: np.ndarray) -> Fitted:
    weights = {"weight": weight.astype(np.float32), "bias": bias.astype(np.float32)}
    return Fitted({**specification("linear"), **_describe(data, rows)[0]}, weights)


def _describe(data: Dataset, rows: Split) -> tuple[dict[str, Any], Callable[[np.ndarray], np.ndarray]]:
    """The description that all models fitted on `rows` share, and a function that prepares their targets.

    The function standardises the targets of a regression, and leaves class labels as they are.
    """
    description = {"input_shape": list(rows.input_shape), "classes": data.classes}
    if not data.regression:
        return description, lambda y: y
    target = standardize(rows.y)[1]
    return description | {"target": target}, lambda y: (y - target["mean"]) / (target["deviation"] or 1)
