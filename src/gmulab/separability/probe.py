"""A linear probe that is trained to convergence, so that its errors are the features' and not the optimiser's."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.optimize
from numpy.typing import ArrayLike

from gmulab.errors import GmulabError
from gmulab.separability.checks import SolverError, as_matrix

# A fit ends when its gradient in whitened coordinates is below the first of these, or when a whole round of L-BFGS
# lowers the loss by a smaller share than the second.
GRADIENT_TOLERANCE = 1e-7
ROUND_TOLERANCE = 1e-4


@dataclass(frozen=True)
class Probe:
    """A linear classifier: `weights` (D, K) and `offsets` (K,) score the K sorted `labels`."""

    weights: np.ndarray
    offsets: np.ndarray
    labels: np.ndarray
    steps: int

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.labels[(features @ self.weights + self.offsets).argmax(axis=1)]

    def accuracy(self, features: np.ndarray, labels: np.ndarray) -> float:
        return float(np.mean(self.predict(features) == labels))


def fit_probe(
    features: ArrayLike, labels: ArrayLike, *, bias: bool = False, ridge: float = 0.0, max_steps: int = 100_000
) -> Probe:
    """Minimise the cross-entropy of a linear classifier on `features` (n, D), or raise SolverError.

    With no `ridge`, separable points have no finite minimum, so the fit goes on until it gets all of them right.
    `ridge` penalises the squared weights, on features scaled to a mean square of one.
    """
    x = as_matrix(features, "features")
    names, y = np.unique(labels, return_inverse=True)
    if y.shape != x.shape[:1] or len(names) < 2:
        raise GmulabError(f"a probe needs a label for each of its {len(x)} points, and at least two classes.")
    if not ridge >= 0:
        raise GmulabError(f"ridge must be zero or positive, not {ridge}.")
    centre = x.mean(axis=0) if bias else np.zeros(x.shape[1])
    x = x - centre
    # The minimum does not depend on the coordinates, but whitened ones reach it in tens of steps, not thousands.
    to_white, penalty = _whitening(x, ridge)
    white = x @ to_white
    if bias:
        white = np.column_stack([white, np.ones(len(x))])
        penalty = np.append(penalty, 0)
    solution, steps = _minimise(_Problem(white, y, penalty), len(names), max_steps)
    weights = to_white @ solution[: to_white.shape[1]]
    return Probe(weights, solution[-1] * bias - centre @ weights, names, steps)


def _whitening(x: np.ndarray, ridge: float) -> tuple[np.ndarray, np.ndarray]:
    """A map (D, m) to uncorrelated features, and the ridge penalty (m,) on each."""
    # Without a penalty each column's scale is free, and equal scales keep a faint column from being dropped.
    scale = np.sqrt(np.square(x).mean(axis=None if ridge else 0)) * np.ones(x.shape[1])
    scale[scale == 0] = 1
    variances, directions = np.linalg.eigh(x.T @ x / len(x) / np.outer(scale, scale))
    kept = variances >= 1e-12 * variances[-1]
    damped = np.maximum(variances[kept] + ridge, 1e-12)
    return directions[:, kept] / np.sqrt(damped) / scale[:, None], ridge / damped


@dataclass(frozen=True)
class _Problem:
    """Penalised softmax regression of `y` (n,) on `x` (n, m). Weights are (K, m)."""

    x: np.ndarray
    y: np.ndarray
    penalty: np.ndarray

    def probabilities(self, weights: np.ndarray) -> tuple[np.ndarray, float]:
        """The class probabilities (K, n), and their mean cross-entropy."""
        scores = weights @ self.x.T
        scores -= scores.max(axis=0)
        # Far smaller exponentials would be subnormal numbers, which are slow.
        odds = np.exp(np.maximum(scores, -100))
        totals = odds.sum(axis=0)
        return odds / totals, np.mean(np.log(totals) - scores[self.y, np.arange(len(self.y))])

    def loss_and_gradient(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        errors, loss = self.probabilities(weights)
        errors[self.y, np.arange(len(self.y))] -= 1
        # A shift shared by all classes changes no prediction. Penalising it would only add a slow direction.
        spread = weights - weights.mean(axis=0)
        return loss + np.sum(self.penalty * spread**2) / 2, errors @ self.x / len(self.y) + self.penalty * spread

    def preconditioner(self, weights: np.ndarray, damping: float) -> np.ndarray:
        """For each class, a map (m, m) to coordinates in which its block of the Hessian is the identity."""
        identity = np.eye(self.x.shape[1])
        maps = np.empty((len(weights), *identity.shape))
        for index, p in enumerate(self.probabilities(weights)[0]):
            curvature = p * (1 - p)
            rows = self.x[curvature > 1e-8] * np.sqrt(curvature[curvature > 1e-8, None] / len(p))
            factor = np.linalg.cholesky(rows.T @ rows + np.diag(self.penalty + damping))
            maps[index] = scipy.linalg.solve_triangular(factor, identity, lower=True)
        return maps

    def descend(self, start: np.ndarray, maps: np.ndarray | None, steps: int) -> tuple[np.ndarray, int]:
        """The weights after at most `steps` steps of L-BFGS, and the number taken."""

        def moved(flat: np.ndarray) -> np.ndarray:
            shift = flat.reshape(start.shape)
            return start + (shift if maps is None else (shift[:, None] @ maps)[:, 0])

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self.loss_and_gradient(moved(flat))
            return loss, (gradient if maps is None else maps @ gradient[..., None]).ravel()

        options = {"gtol": GRADIENT_TOLERANCE, "ftol": 1e-12, "maxiter": steps}
        fit = scipy.optimize.minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options)
        return moved(fit.x), fit.nit


def _minimise(problem: _Problem, classes: int, max_steps: int) -> tuple[np.ndarray, int]:
    # Once some classes are separated, the curvature comes from a few points and plain L-BFGS crawls for tens of
    # thousands of steps. So we run it in rounds, each in coordinates fitted to the curvature at its start.
    weights = np.zeros((classes, problem.x.shape[1]))
    maps = None
    round_length = max(50, problem.x.shape[1] // 8)
    steps = 0
    previous = np.inf
    while steps < max_steps:
        weights, taken = problem.descend(weights, maps, min(round_length, max_steps - steps))
        steps += max(taken, 1)
        loss, gradient = problem.loss_and_gradient(weights)
        slope = np.abs(gradient).max()
        if slope <= GRADIENT_TOLERANCE or loss > previous * (1 - ROUND_TOLERANCE):
            return weights.T, steps
        maps = problem.preconditioner(weights, damping=slope / 100)
        previous = loss
    raise SolverError(f"the probe did not converge in {steps} steps. Raise max_steps, or add a small ridge.")
