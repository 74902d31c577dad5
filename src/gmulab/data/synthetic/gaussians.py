"""Gaussian classes, with one covariance for all or one for each."""

import numpy as np

from gmulab.data.synthetic.problem import Problem, Sample


class Gaussians(Problem):
    """Class means with the standard deviation `sigma_mu`, and the covariance AᵀA for a matrix A of uniform entries.

    Inputs are divided by a coordinate's typical deviation, √(d/3), which does not change the best classification.
    Without that, a GMU's output exp(-z) would be about exp(-d/3) for every unit and input, and no GMU would learn.
    """

    def __init__(self, rng: np.random.Generator, *, classes: int, d: int, sigma_mu: float, shared: bool = True) -> None:
        self.classes = classes
        unit = np.sqrt(d / 3)
        self.mixing = np.broadcast_to(rng.random((1 if shared else classes, d, d)) / unit, (classes, d, d))
        self.means = sigma_mu * rng.standard_normal((classes, d)) / unit

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        y = rng.integers(self.classes, size=n)
        x = rng.standard_normal((n, self.means.shape[1]))
        for label, mixing in enumerate(self.mixing):
            x[y == label] @= mixing
        return self.means[y] + x, y

    def bayes_labels(self, x: np.ndarray) -> np.ndarray:
        # Undoing A makes a class's noise white. AᵀA itself is too ill-conditioned to invert.
        surprise = [
            np.square(np.linalg.solve(mixing.T, (x - mean).T)).sum(0) / 2 + np.linalg.slogdet(mixing).logabsdet
            for mean, mixing in zip(self.means, self.mixing, strict=True)
        ]
        return np.argmin(surprise, axis=0)
