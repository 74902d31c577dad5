"""Reference accuracies for the tables: the majority class, logistic regression, PCA per class, and Bayes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.data.synthetic import draw_problem

# Inverse strengths of the ridge penalty (scikit-learn's C). The range is wide because the direction that best separates
# the classes can have only a millionth of the largest variance.
PENALTIES = np.logspace(-2, 6, 5)
MOST_COMPONENTS = 32


def rates(context: Context, *, task: str, seed: int, options: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The share of the largest class in the input "test" and, where computable, the Bayes classifier's accuracy."""
    test = context.dataset("test").splits["test"]
    accuracy = {"Majority": np.bincount(test.y).max() / len(test)}
    labels = draw_problem(task, seed, **options).bayes_labels(test.x)
    if labels is not None:
        accuracy["Bayes"] = np.mean(labels == test.y)
    return [{"model": model, "metric": "accuracy", "value": value} for model, value in accuracy.items()]


def converged_linear(context: Context) -> list[dict[str, Any]]:
    """The test accuracy of logistic regression, with the penalty that does best on the validation split.

    It is solved by Newton's method, because poorly conditioned inputs do not slow that method down.
    """
    from sklearn.linear_model import LogisticRegression  # Only one table needs it, and it takes a second to load.

    splits = {**context.dataset().splits, **context.dataset("test").splits}
    train, validation, test = ((splits[s].x.astype(float), splits[s].y) for s in ("train", "validation", "test"))
    fits = [LogisticRegression(C=penalty, solver="newton-cholesky").fit(*train) for penalty in PENALTIES]
    best = max(fits, key=lambda fit: fit.score(*validation))
    return [{"model": "Linear (converged)", "metric": "accuracy", "value": best.score(*test)}]


def class_pca(context: Context, *, standardize: bool) -> list[dict[str, Any]]:
    """The test accuracy of assigning each row to the class whose principal subspace is nearest.

    The validation split picks the rank, and whether to subtract each class's mean first.
    """
    splits = {**context.dataset().splits, **context.dataset("test").splits}
    x = {name: split.x.astype(float) for name, split in splits.items()}
    if standardize:
        x = {name: (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True) for name, rows in x.items()}
    accuracy = {
        name: np.concatenate(
            [nearest_subspace(x["train"], splits["train"].y, x[name], centre) == splits[name].y for centre in (0, 1)]
        ).mean(1)
        for name in ("validation", "test")
    }
    best = accuracy["validation"].argmax()
    return [{"model": "PCA per class", "metric": "accuracy", "value": accuracy["test"][best]}]


def nearest_subspace(train: np.ndarray, y: np.ndarray, x: np.ndarray, centre: float) -> np.ndarray:
    """The class with the nearest principal subspace for each row of `x`, at each rank from 0 up, as (ranks, n).

    `centre` is 1 to subtract each class's mean before fitting its subspace, and 0 not to.
    """
    classes = np.unique(y)
    ranks = min(MOST_COMPONENTS, x.shape[1] - 1)
    errors = np.empty((len(classes), ranks + 1, len(x)))
    for own, label in zip(errors, classes, strict=True):
        origin = centre * train[y == label].mean(0)
        components = np.linalg.svd(train[y == label] - origin, full_matrices=False).Vh[:ranks]
        # A class with few rows has fewer components, and higher ranks add nothing to it.
        explained = np.pad(np.square(components @ (x - origin).T), [(1, ranks - len(components)), (0, 0)])
        own[:] = np.square(x - origin).sum(1) - explained.cumsum(0)
    return classes[errors.argmin(0)]
