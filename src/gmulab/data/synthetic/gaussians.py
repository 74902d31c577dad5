"""Gaussian classes that share one covariance."""

import numpy as np

from gmulab.data.synthetic.problem import Problem, Sample


class Gaussians(Problem):
    """Means of deviation `sigma_mu`, and the covariance AᵀA for a matrix A of uniform entries.

    Inputs are in units of a coordinate's typical deviation, √(d/3). That leaves every classification as it was,
    and without it exp(-z) is about exp(-d/3) for every unit and input, and no GMU learns.
    """

    def __init__(self, rng: np.random.Generator, *, classes: int, d: int, sigma_mu: float) -> None:
        self.classes = classes
        unit = np.sqrt(d / 3)
        self.mixing = rng.random((d, d)) / unit
        self.means = sigma_mu * rng.standard_normal((classes, d)) / unit

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        y = rng.integers(self.classes, size=n)
        return self.means[y] + rng.standard_normal((n, len(self.mixing))) @ self.mixing, y

    def bayes_labels(self, x: np.ndarray) -> np.ndarray:
        # Undoing A makes the noise white, where the nearest mean wins. AᵀA itself is too ill-conditioned to invert.
        white, means = (np.linalg.solve(self.mixing.T, rows.T).T for rows in (x, self.means))
        return (white @ means.T - np.square(means).sum(1) / 2).argmax(1)
