"""Classes that are trees over the input's coordinates: each child is a multiple of its parent, plus noise."""

from typing import NamedTuple

import numpy as np

from gmulab.data.synthetic.problem import Problem, Sample
from gmulab.errors import GmulabError, did_you_mean

ROOT_DEVIATION = EDGE_DEVIATION = 0.1
SKEW = 4.0
ALPHAS = ["per_sample", "per_edge", "uniform"]


class Regime(NamedTuple):
    """An edge's coefficient is `centre` (None: its own fixed Gaussian draw) plus `spread` times a fresh draw."""

    centre: float | None
    spread: float = 0.0
    skewed: bool = False


REGIMES = {
    "G": Regime(1.0),
    "GS": Regime(1.0, skewed=True),
    "GM1": Regime(0.0, 1.0),
    "GM2": Regime(0.0, 4.0),
    "MG": Regime(None),
    "MGN": Regime(None, 1.0),
}


class Trees(Problem):
    """Algorithm 3, with the regimes of Table 9.

    `alpha` says what a regime's fresh draw is: one Gaussian "per_sample", one Gaussian "per_edge" of each sample,
    or one value per edge that is "uniform" on (0, 1).
    """

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        classes: int,
        d: int,
        branching: int,
        train: str = "G",
        test: str = "G",
        alpha: str = "per_sample",
    ) -> None:
        for name, known in ((train, list(REGIMES)), (test, list(REGIMES)), (alpha, ALPHAS)):
            if name not in known:
                raise GmulabError(f'unknown tree setting "{name}"{did_you_mean(name, known)}')
        self.classes = classes
        self.branching = branching
        self.alpha = alpha
        self.train = REGIMES[train]
        self.test = REGIMES[test]
        # Every tree is complete and filled breadth first, so classes differ only in which coordinate sits where.
        self.coordinates = np.stack([rng.permutation(d) for _ in range(classes)])
        self.parents = np.arange(d - 1) // branching
        self.fixed = rng.standard_normal(d)

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        regime = self.test if test else self.train
        d = len(self.fixed)
        y = rng.integers(self.classes, size=n)
        nodes = rng.standard_normal((n, d))
        nodes[:, 0] *= ROOT_DEVIATION
        if regime.skewed:
            nodes[:, 1:] = (nodes[:, 1:] + SKEW * np.abs(rng.standard_normal((n, d - 1)))) / np.hypot(1, SKEW)
        nodes[:, 1:] *= EDGE_DEVIATION
        shape = (n, 1 if self.alpha == "per_sample" else d - 1)
        fresh = rng.random(shape) if self.alpha == "uniform" else rng.standard_normal(shape)
        coefficients = self._centres(regime)[y] + regime.spread * fresh
        # Edge e leads to node e + 1, and the edges into one level are consecutive.
        start = 0
        width = self.branching
        while start < d - 1:
            edges = slice(start, start + width)
            nodes[:, 1:][:, edges] += coefficients[:, edges] * nodes[:, self.parents[edges]]
            start += width
            width *= self.branching
        x = np.empty_like(nodes)
        np.put_along_axis(x, self.coordinates[y], nodes, axis=1)
        return x, y

    def bayes_labels(self, x: np.ndarray) -> np.ndarray:
        centres = self._centres(self.test)
        return np.argmax([self._log_density(x[:, c], m) for c, m in zip(self.coordinates, centres, strict=True)], 0)

    def _centres(self, regime: Regime) -> np.ndarray:
        """The mean coefficient of each edge, as (classes, d - 1)."""
        children = self.coordinates[:, 1:]
        return self.fixed[children] if regime.centre is None else np.full(children.shape, regime.centre)

    def _log_density(self, nodes: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """The test log-density (n,) of `nodes` (n, d) in breadth-first order, up to a constant."""
        from scipy.special import log_ndtr  # Training jobs need not load SciPy.

        parents = nodes[:, self.parents]
        noise = (nodes[:, 1:] - centres * parents) / EDGE_DEVIATION
        energy = np.square(nodes[:, 0] / ROOT_DEVIATION) + np.square(noise).sum(1)
        if self.test.skewed:
            energy -= 2 * log_ndtr(SKEW * noise).sum(1)
        loading = self.test.spread * parents / EDGE_DEVIATION
        if self.test.spread and self.alpha == "uniform":
            # The mean of the noise's density over an interval, mirrored into the lower tail to stay precise.
            middle = -np.abs(noise - loading / 2)
            half = np.maximum(np.abs(loading) / 2, 1e-8)
            upper = log_ndtr(middle + half)
            lower = log_ndtr(middle - half)
            energy -= (np.square(noise) + 2 * (upper + np.log(-np.expm1(lower - upper) / half))).sum(1)
        elif self.test.spread:
            # Integrating out the fresh Gaussian adds a rank-one term to the covariance of the edges that share it.
            power = np.square(loading)
            overlap = loading * noise
            if self.alpha == "per_sample":
                power = power.sum(1, keepdims=True)
                overlap = overlap.sum(1, keepdims=True)
            energy += (np.log1p(power) - np.square(overlap) / (1 + power)).sum(1)
        return -energy / 2
