"""The density of x = θW + noise when θ is uniform on a box: exact, and as the MAP approximation has it."""

import numpy as np
from scipy import special, stats


def map_log_density(x: np.ndarray, basis: np.ndarray, sigma: float) -> np.ndarray:
    """The log-density (n,) of `x` (n, d) at the best unconstrained θ, for the rows of `basis` (k, d).

    A constant that depends on d and σ alone is left out.
    """
    orthonormal = np.linalg.qr(basis.T).Q
    residual = x - (x @ orthonormal) @ orthonormal.T
    return -np.square(residual).sum(1) / (2 * sigma**2)


def log_density(
    x: np.ndarray, basis: np.ndarray, low: np.ndarray, high: np.ndarray, sigma: float, points: int = 16
) -> np.ndarray:
    """The log-density (n,) with θ integrated over the box from `low` to `high` (k,), up to the same constant.

    Given x, θ is Gaussian about its least-squares value, so the integral is the chance that this Gaussian falls
    in the box. That is exact for one latent or orthogonal rows, and otherwise a mean over `points` nodes.
    """
    gram = basis @ basis.T
    estimate = np.linalg.solve(gram, basis @ x.T).T
    factor = sigma * np.linalg.cholesky(np.linalg.inv(gram))
    log_volume = np.log(np.sqrt(2 * np.pi) * np.diag(factor) / (high - low)).sum()
    in_box = _log_box_probability(low - estimate, high - estimate, factor, points)
    return map_log_density(x, basis, sigma) + log_volume + in_box


def _log_box_probability(low: np.ndarray, high: np.ndarray, factor: np.ndarray, points: int) -> np.ndarray:
    """log P(low < factor @ z < high) for standard normal z and each row of the limits (n, k), by conditioning."""
    n, k = low.shape
    # Sobol points moved to the centres of their cells: no randomness, and none on the boundary.
    nodes = stats.qmc.Sobol(k, scramble=False).random(points) + 0.5 / points
    z = np.zeros((n, points, k))
    log_weight = np.zeros((n, points))
    for j in range(k):
        centre = z[:, :, :j] @ factor[j, :j]
        a, b = ((limit[:, j, None] - centre) / factor[j, j] for limit in (low, high))
        # Mirroring into the lower tail keeps the logarithms precise far outside the box.
        mirrored = a + b > 0
        log_a = special.log_ndtr(np.where(mirrored, -b, a))
        log_b = special.log_ndtr(np.where(mirrored, -a, b))
        ratio = np.exp(log_a - log_b)
        log_weight += log_b + np.log1p(-ratio)
        quantile = np.where(mirrored, 1 - nodes[:, j], nodes[:, j])
        drawn = special.ndtri_exp(log_b + np.log(ratio + quantile * (1 - ratio)))
        z[:, :, j] = np.where(mirrored, -drawn, drawn)
    return special.logsumexp(log_weight, axis=1) - np.log(points)
