"""Scores by name, for any model's predictions: probabilities (n, classes), or in regression values (n,).

Importing scikit-learn takes longer than many jobs do, so only the metrics that need it import it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gmulab.errors import GmulabError, did_you_mean


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(truth == predicted))


def balanced_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean recall over the classes in `truth`."""
    counts = np.bincount(truth)
    correct = np.bincount(truth, weights=truth == predicted)
    return float(np.mean(correct[counts > 0] / counts[counts > 0]))


def _f1_macro(truth: np.ndarray, probabilities: np.ndarray) -> float:
    from sklearn.metrics import f1_score

    return f1_score(truth, probabilities.argmax(1), average="macro")


def _roc_auc(truth: np.ndarray, probabilities: np.ndarray) -> float:
    """Each class in `truth` against the rest, averaged."""
    from sklearn.metrics import roc_auc_score

    present = np.unique(truth)
    if len(present) < 2:
        raise GmulabError("roc_auc needs test rows of at least two classes, and there is one. Choose another metric.")
    return roc_auc_score(truth[:, None] == present, probabilities[:, present])


def _log_loss(truth: np.ndarray, probabilities: np.ndarray) -> float:
    from sklearn.metrics import log_loss

    return log_loss(truth, probabilities, labels=range(probabilities.shape[1]))


def _r2(truth: np.ndarray, values: np.ndarray) -> float:
    from sklearn.metrics import r2_score

    if len(truth) < 2:
        raise GmulabError("r2 needs at least two test rows, and there is one. Choose another metric.")
    return r2_score(truth, values)


class Metric(NamedTuple):
    function: Callable[[np.ndarray, np.ndarray], float]
    regression: bool = False
    higher_is_better: bool = True


METRICS = {
    "accuracy": Metric(lambda truth, probabilities: accuracy(truth, probabilities.argmax(1))),
    "balanced_accuracy": Metric(lambda truth, probabilities: balanced_accuracy(truth, probabilities.argmax(1))),
    "f1_macro": Metric(_f1_macro),
    "roc_auc": Metric(_roc_auc),
    "log_loss": Metric(_log_loss, higher_is_better=False),
    "r2": Metric(_r2, regression=True),
    "rmse": Metric(lambda truth, values: np.sqrt(np.mean((truth - values) ** 2)), True, higher_is_better=False),
    "mae": Metric(lambda truth, values: np.mean(np.abs(truth - values)), True, higher_is_better=False),
}


def score(name: str, truth: np.ndarray, predictions: np.ndarray) -> float:
    """The metric `name` of `predictions`, whose shape says whether this is a regression."""
    regression = predictions.ndim == 1
    suitable = [key for key, metric in METRICS.items() if metric.regression == regression]
    if name not in suitable:
        raise GmulabError(
            f'"{name}" is not a metric for {"regression" if regression else "classification"}'
            f"{did_you_mean(name, suitable)}"
        )
    return float(METRICS[name].function(truth, predictions))


def mean_loss(truth: np.ndarray, predictions: np.ndarray, class_weights: bool) -> float:
    """What training minimises: the squared error, or the cross-entropy, in which classes may count equally."""
    if predictions.ndim == 1:
        return float(np.mean((truth - predictions) ** 2))
    losses = -np.log(np.maximum(predictions[np.arange(len(truth)), truth], 1e-15))
    return float(np.average(losses, weights=1 / np.bincount(truth)[truth] if class_weights else None))
