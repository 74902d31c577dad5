"""Tasks whose label is a function of the input, so that the best possible accuracy is 1."""

import numpy as np

from gmulab.data.synthetic.problem import Problem, Sample
from gmulab.errors import GmulabError


class Fourier(Problem):
    """A Fourier series of `terms` harmonics with uniform coefficients (class 0) against uniform noise (class 1)."""

    classes = 2

    def __init__(self, rng: np.random.Generator, *, d: int, terms: int) -> None:
        if d <= 2 * terms + 1:
            raise GmulabError(f"A series of {terms} terms fills all of {d} dimensions. Raise d above {2 * terms + 1}.")
        phase = 10 * np.outer(np.arange(1, terms + 1), np.arange(1, d + 1)) / d
        # This scale gives a coordinate the same variance in both classes, so that size alone gives nothing away.
        self.basis = np.vstack([np.ones(d), np.sin(phase), np.cos(phase)]) / np.sqrt(terms + 1)

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        # Alternating labels keep both classes in the smallest training sets.
        y = np.arange(n) % 2
        series = rng.uniform(-0.5, 0.5, (n, len(self.basis))) @ self.basis
        return np.where(y[:, None], rng.uniform(-0.5, 0.5, series.shape), series), y

    def bayes_labels(self, x: np.ndarray) -> np.ndarray:
        return (subspace_distance(x, self.basis) > 1e-5).astype(int)


class SubspaceDistance(Problem):
    """Points of the unit cube, labelled 1 if they are further from a random subspace than the median point is."""

    classes = 2

    def __init__(self, rng: np.random.Generator, *, d: int, rank: int) -> None:
        if rank >= d:
            raise GmulabError(f"Every point of {d} dimensions lies in a subspace of rank {rank}. Raise d above rank.")
        self.basis = rng.random((rank, d))
        # The median of a separate sample gives training sets of every size the same boundary.
        self.threshold = np.median(subspace_distance(rng.random((20_000, d)), self.basis))

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        x = rng.random((n, self.basis.shape[1]))
        return x, self.bayes_labels(x)

    def bayes_labels(self, x: np.ndarray) -> np.ndarray:
        return (subspace_distance(x, self.basis) > self.threshold).astype(int)


class Polynomial(Problem):
    """Points of the unit cube, labelled by the largest of one random additive polynomial per class."""

    def __init__(self, rng: np.random.Generator, *, classes: int, d: int, degree: int) -> None:
        self.classes = classes
        self.coefficients = rng.standard_normal((classes, d, degree))

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        x = rng.random((n, self.coefficients.shape[1]))
        return x, self.bayes_labels(x)

    def bayes_labels(self, x: np.ndarray) -> np.ndarray:
        powers = x[:, :, None] ** np.arange(1, self.coefficients.shape[2] + 1)
        return np.einsum("ndp,cdp->nc", powers, self.coefficients).argmax(1)


def subspace_distance(x: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The distance (n,) from each row of `x` (n, d) to the span of the independent rows of `basis` (k, d)."""
    orthonormal = np.linalg.qr(basis.T).Q
    return np.linalg.norm(x - (x @ orthonormal) @ orthonormal.T, axis=1)
