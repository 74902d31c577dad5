"""The accuracies that frame a table: always guessing one class, a converged linear model, and the best possible."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.data.synthetic import draw_problem

# Inverse strengths of the ridge penalty. The best direction can have a millionth of the largest variance.
PENALTIES = np.logspace(-2, 6, 5)


def rates(context: Context, *, task: str, seed: int, options: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The share of the largest class in the input "test" and, where computable, the Bayes classifier's accuracy."""
    test = context.dataset("test").splits["test"]
    accuracy = {"Majority": np.bincount(test.y).max() / len(test)}
    if (labels := draw_problem(task, seed, **options).bayes_labels(test.x)) is not None:
        accuracy["Bayes"] = np.mean(labels == test.y)
    return [{"model": model, "metric": "accuracy", "value": value} for model, value in accuracy.items()]


def converged_linear(context: Context) -> list[dict[str, Any]]:
    """Logistic regression by Newton's method, which poor conditioning does not slow, at the best-validated penalty."""
    from sklearn.linear_model import LogisticRegression  # Only one table needs it, and it takes a second to load.

    splits = {**context.dataset().splits, **context.dataset("test").splits}
    train, validation, test = ((splits[s].x.astype(float), splits[s].y) for s in ("train", "validation", "test"))
    fits = [LogisticRegression(C=penalty, solver="newton-cholesky").fit(*train) for penalty in PENALTIES]
    best = max(fits, key=lambda fit: fit.score(*validation))
    return [{"model": "Linear (converged)", "metric": "accuracy", "value": best.score(*test)}]
