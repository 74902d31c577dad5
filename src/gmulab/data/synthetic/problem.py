"""What every synthetic task provides: a drawn distribution that can be sampled and, often, classified optimally."""

from abc import ABC, abstractmethod

import numpy as np

Sample = tuple[np.ndarray, np.ndarray]


class Problem(ABC):
    """A distribution over inputs and labels. Its constructor draws the hidden structure from a generator.

    Training and validation data come from one distribution. `test=True` selects the test distribution, which
    differs only in the tasks that have a shift.
    """

    classes: int

    @abstractmethod
    def sample(self, rng: np.random.Generator, n: int, *, test: bool = False) -> Sample:
        """Inputs (n, d) and labels (n,)."""

    def bayes_labels(self, x: np.ndarray) -> np.ndarray | None:
        """The most probable class (n,) of each row of `x` under the test distribution, or None if intractable."""
        return None
