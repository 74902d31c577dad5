"""Classes generated from a few latent causes, linearly (Algorithm 1) or through a small network (Algorithm 2)."""

import math

import numpy as np

from gmulab.data.synthetic.problem import Problem, Sample
from gmulab.errors import GmulabError


class LatentRanges:
    """The range of each latent, which all classes share.

    It is all of (0, 1) or, with `shift`, one half of that in training and the other half in testing.
    """

    def __init__(self, rng: np.random.Generator, latents: int, shift: bool) -> None:
        self.width = 0.5 if shift else 1.0
        self._upper_half = rng.random(latents) < 0.5

    def low(self, test: bool) -> np.ndarray:
        """The lower ends of the ranges, as (latents,)."""
        return (self._upper_half != test) * (1 - self.width)

    def sample(self, rng: np.random.Generator, n: int, test: bool) -> np.ndarray:
        """Latents (n, latents)."""
        return self.low(test) + self.width * rng.random((n, len(self._upper_half)))


class SparseLinear(Problem):
    """Each class mixes its own set of at most `max_active` rows of one Gaussian dictionary."""

    def __init__(
        self,
        rng: np.random.Generator,
        *,
        classes: int,
        latents: int,
        d: int,
        sigma: float,
        max_active: int,
        shift: bool,
    ) -> None:
        self.classes = classes
        self.sigma = sigma
        self.active = distinct_supports(rng, classes, latents, max_active)
        self.ranges = LatentRanges(rng, latents, shift)
        self.dictionary = rng.standard_normal((latents, d))

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        y = rng.integers(self.classes, size=n)
        x = (self.ranges.sample(rng, n, test) * self.active[y]) @ self.dictionary
        return x + self.sigma * rng.standard_normal(x.shape), y

    def bayes_labels(self, x: np.ndarray) -> np.ndarray | None:
        from gmulab.data.synthetic.latent_box import log_density  # Training jobs need not load SciPy.

        if self.active.sum(1).max() > x.shape[1]:
            return None
        # Directions outside the dictionary's span are the same noise in every class.
        span = np.linalg.qr(self.dictionary.T).Q
        x = x @ span
        dictionary = self.dictionary @ span
        # Data stored as float32 carries rounding noise even where σ is zero.
        sigma = max(self.sigma, 1e-6)
        low = self.ranges.low(test=True)
        densities = [
            log_density(x, dictionary[active], low[active], low[active] + self.ranges.width, sigma)
            for active in self.active
        ]
        return np.argmax(densities, axis=0)


def distinct_supports(rng: np.random.Generator, classes: int, latents: int, max_active: int) -> np.ndarray:
    """Masks (classes, latents) of 1 to `max_active` latents. All differ, since equal masks would give equal classes."""
    if max_active > latents or classes > sum(math.comb(latents, size) for size in range(1, max_active + 1)):
        raise GmulabError(
            f"{classes} classes cannot have distinct sets of up to {max_active} among {latents} latents. Raise latents."
        )
    masks: dict[bytes, np.ndarray] = {}
    while len(masks) < classes:
        mask = rng.permutation(latents) < rng.integers(1, max_active + 1)
        masks[mask.tobytes()] = mask
    return np.stack(list(masks.values()))


class SparseNeural(Problem):
    """Each class maps its latents through its own two-layer tanh network."""

    def __init__(
        self, rng: np.random.Generator, *, classes: int, latents: int, d: int, sigma: float, hidden: int, shift: bool
    ) -> None:
        self.classes = classes
        self.sigma = sigma
        self.ranges = LatentRanges(rng, latents, shift)
        # Scaling by the fan-in keeps tanh from saturating, which would turn every input into a corner of the cube.
        self.first = rng.standard_normal((classes, latents, hidden)) / math.sqrt(latents)
        self.second = rng.standard_normal((classes, hidden, d)) / math.sqrt(hidden)

    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        y = rng.integers(self.classes, size=n)
        hidden = np.tanh(np.einsum("nl,nlh->nh", self.ranges.sample(rng, n, test), self.first[y]))
        x = np.tanh(np.einsum("nh,nhd->nd", hidden, self.second[y]))
        return x + self.sigma * rng.standard_normal(x.shape), y
