"""Classes that are trees over the input's coordinates: each child is a multiple of its parent, plus noise."""

from typing import NamedTuple

import numpy as np

from gmulab.data.synthetic.problem import Problem, Sample
from gmulab.errors import GmulabError, did_you_mean

ROOT_DEVIATION = EDGE_DEVIATION = 0.1
SKEW = 4.0


class Regime(NamedTuple):
    """An edge's coefficient is `centre` (None: its own fixed Gaussian draw) plus `spread` times a fresh Gaussian."""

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

    A regime's fresh Gaussian is drawn once per sample, or once per edge of each sample if `per_edge` is set.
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
        per_edge: bool = False,
    ) -> None:
        for name in (train, test):
            if name not in REGIMES:
                raise GmulabError(f'unknown tree regime "{name}"{did_you_mean(name, REGIMES)}')
        self.classes, self.branching, self.per_edge = classes, branching, per_edge
        self.train, self.test = REGIMES[train], REGIMES[test]
        # Every tree is complete and filled breadth first, so classes differ only in which coordinate sits where.
        self.coordinates = np.stack([rng.permutation(d) for _ in range(classes)])
        self.parents = np.arange(d - 1) // branching
        self.fixed = rng.standard_normal(d)

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        regime, d = self.test if test else self.train, len(self.fixed)
        y = rng.integers(self.classes, size=n)
        nodes = rng.standard_normal((n, d))
        nodes[:, 0] *= ROOT_DEVIATION
        if regime.skewed:
            nodes[:, 1:] = (nodes[:, 1:] + SKEW * np.abs(rng.standard_normal((n, d - 1)))) / np.hypot(1, SKEW)
        nodes[:, 1:] *= EDGE_DEVIATION
        fresh = rng.standard_normal((n, d - 1 if self.per_edge else 1))
        coefficients = self._centres(regime)[y] + regime.spread * fresh
        # Edge e leads to node e + 1, and the edges into one level are consecutive.
        start, width = 0, self.branching
        while start < d - 1:
            edges = slice(start, start + width)
            nodes[:, 1:][:, edges] += coefficients[:, edges] * nodes[:, self.parents[edges]]
            start, width = start + width, width * self.branching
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
        parents = nodes[:, self.parents]
        noise = (nodes[:, 1:] - centres * parents) / EDGE_DEVIATION
        energy = np.square(nodes[:, 0] / ROOT_DEVIATION) + np.square(noise).sum(1)
        if self.test.skewed:
            from scipy.special import log_ndtr  # Training jobs need not load SciPy.

            energy -= 2 * log_ndtr(SKEW * noise).sum(1)
        if self.test.spread:
            # Integrating out the fresh Gaussian adds a rank-one term to the covariance of the edges that share it.
            loading = self.test.spread * parents / EDGE_DEVIATION
            power, overlap = np.square(loading), loading * noise
            if not self.per_edge:
                power, overlap = power.sum(1, keepdims=True), overlap.sum(1, keepdims=True)
            energy += (np.log1p(power) - np.square(overlap) / (1 + power)).sum(1)
        return -energy / 2
