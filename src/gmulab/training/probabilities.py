"""Turning a classifier's outputs into probabilities that mean what they say.

Class weights inflate the outputs of rare classes, and long training inflates all of them. One shift for each class
undoes the first, and one scale undoes the second. Both are fitted on rows that the model was not trained on.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

# This bounds the time of a fit. It is far more than one number for each class needs.
MOST_PAIRS = 60_000
# Outputs that say nothing keep this much scale, so that they still rank the rows as before.
LEAST_SCALE = 1e-3
PENALTY = 0.5


@dataclass(frozen=True)
class Calibration:
    """The probabilities are the softmax of `scale * outputs + shift`. The defaults leave the outputs as they are."""

    scale: float = 1.0
    shift: list[float] | float = 0.0

    def logits(self, outputs: np.ndarray) -> np.ndarray:
        return self.scale * outputs.astype(np.float64) + np.asarray(self.shift)

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(self.logits(outputs), axis=1)


def fit_calibration(outputs: np.ndarray, truth: np.ndarray, weights: np.ndarray | None = None) -> Calibration:
    """The calibration of `outputs` (n, classes) that best predicts `truth` (n,). For two classes it is Platt scaling.

    Given that a row is of one of two classes, the log-odds of the first are the difference of their logits. So logistic
    regression on pairs of a true class and a wrong one finds the scale and the shifts.
    """
    # Predicting uses this module too, and does without scikit-learn's models.
    from sklearn.linear_model import LogisticRegression

    count, classes = outputs.shape
    pairs = count * (classes - 1)
    chosen = np.random.default_rng(0).choice(pairs, min(pairs, MOST_PAIRS), replace=False)
    rows, offsets = np.divmod(chosen, classes - 1)
    right = truth[rows]
    wrong = (right + 1 + offsets) % classes
    leads = outputs[rows, right].astype(np.float64) - outputs[rows, wrong]
    # In this unit, the penalty treats a model with small outputs as it does one with large outputs.
    unit = np.median(np.abs(leads)) / 4 or 1.0
    one_hot = sparse.eye_array(classes, format="csr")
    x = sparse.hstack([(leads / unit)[:, None], one_hot[right] - one_hot[wrong]], format="csr")
    weight = np.ones(len(rows)) if weights is None else weights[rows] / weights.mean()

    def coefficients(features: sparse.csr_array) -> np.ndarray:
        # Each pair is listed in both orders, since the solver needs examples of both outcomes.
        model = LogisticRegression(C=1 / PENALTY, fit_intercept=False, max_iter=1000)
        model.fit(sparse.vstack([features, -features]), np.repeat([1, 0], len(rows)), np.tile(weight / 2, 2))
        return model.coef_[0]

    scale, *shift = coefficients(x).tolist()
    if scale < LEAST_SCALE:
        return Calibration(float(LEAST_SCALE / unit), coefficients(x[:, 1:]).tolist())
    return Calibration(float(scale / unit), shift)
