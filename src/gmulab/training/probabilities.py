"""Turning a classifier's outputs into probabilities that mean what they say.

Class weights inflate the outputs of rare classes, and long training inflates all of them. One shift for each class
undoes the first, and one scale undoes the second. Both are fitted on rows that the model was not trained on.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

# The most pairs of a row and a wrong class that a fit uses. This bounds its time, and is ample for fitting one number
# per class.
MOST_PAIRS = 60_000
# If the outputs do not predict the truth, the fitted scale may be zero or negative. We use at least this scale, so that
# the rows keep their ranking.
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
    # This import is here because prediction also loads this module, and does not need scikit-learn's models.
    from sklearn.linear_model import LogisticRegression

    count, classes = outputs.shape
    pairs = count * (classes - 1)
    chosen = np.random.default_rng(0).choice(pairs, min(pairs, MOST_PAIRS), replace=False)
    rows, offsets = np.divmod(chosen, classes - 1)
    right = truth[rows]
    wrong = (right + 1 + offsets) % classes
    leads = outputs[rows, right].astype(np.float64) - outputs[rows, wrong]
    # We divide the leads by their typical size, so that the penalty does not depend on the scale of the outputs.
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
