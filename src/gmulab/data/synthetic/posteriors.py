"""The sampling models of Propositions 1 and 2, whose class posteriors are known."""

from abc import abstractmethod

import numpy as np
from scipy.special import log_softmax, softmax

from gmulab.data.synthetic.latent_box import log_density, map_log_density
from gmulab.data.synthetic.problem import Problem, Sample


class KnownPosterior(Problem):
    """A problem with equally likely classes and a posterior that can be computed."""

    @abstractmethod
    def log_posterior(self, x: np.ndarray) -> np.ndarray:
        """log P(class | x) as (n, classes), for `x` (n, d)."""


class Exponential(KnownPosterior):
    """Definition 1: given the class, coordinates are independent, with densities exp(αx) / Z on (0, 1)."""

    def __init__(self, rng: np.random.Generator, *, classes: int, d: int, spread: float) -> None:
        self.classes = classes
        self.rates = spread * rng.standard_normal((classes, d))

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        y = rng.integers(self.classes, size=n)
        rates = self.rates[y]
        return np.log1p(rng.random(rates.shape) * np.expm1(rates)) / rates, y

    def log_posterior(self, x: np.ndarray) -> np.ndarray:
        return log_softmax(x @ self.rates.T - np.log(np.expm1(self.rates) / self.rates).sum(1), axis=1)


class LatentLinear(KnownPosterior):
    """Definition 2 with a linear mechanism: x = θW + noise, with θ uniform on [-1, 1] and one W per class."""

    def __init__(self, rng: np.random.Generator, *, classes: int, d: int, latents: int, sigma: float) -> None:
        self.classes = classes
        self.sigma = sigma
        self.bases = rng.standard_normal((classes, latents, d))

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        y = rng.integers(self.classes, size=n)
        x = np.einsum("nk,nkd->nd", rng.uniform(-1, 1, (n, self.bases.shape[1])), self.bases[y])
        return x + self.sigma * rng.standard_normal(x.shape), y

    def log_posterior(self, x: np.ndarray) -> np.ndarray:
        ones = np.ones(self.bases.shape[1])
        densities = [log_density(x, basis, -ones, ones, self.sigma, points=64) for basis in self.bases]
        return log_softmax(np.stack(densities, 1), axis=1)

    def map_log_posterior(self, x: np.ndarray) -> np.ndarray:
        """The posterior of Proposition 2's proof, where each class is judged at its best θ, wherever that lies."""
        return log_softmax(np.stack([map_log_density(x, basis, self.sigma) for basis in self.bases], 1), axis=1)

    def map_labels(self, rng: np.random.Generator, x: np.ndarray) -> np.ndarray:
        """Labels (n,) drawn from the MAP posterior, which makes that posterior the true one."""
        return rng.multinomial(1, softmax(self.map_log_posterior(x), axis=1)).argmax(1)
