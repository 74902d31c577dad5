"""The GMU paper's synthetic tasks, by name."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from gmulab.data.dataset import Dataset, Split
from gmulab.data.synthetic.boundaries import Fourier, Polynomial, SubspaceDistance
from gmulab.data.synthetic.gaussians import Gaussians
from gmulab.data.synthetic.problem import Problem
from gmulab.data.synthetic.sparse import SparseLinear, SparseNeural
from gmulab.data.synthetic.trees import Trees
from gmulab.errors import GmulabError, did_you_mean
from gmulab.seeds import derive_seed

__all__ = ["generate"]

PROBLEMS: dict[str, Callable[..., Problem]] = {
    "sparse_linear": SparseLinear,
    "fourier": Fourier,
    "subspace_distance": SubspaceDistance,
    "sparse_neural": SparseNeural,
    "tree": Trees,
    "polynomial": Polynomial,
    "gaussian": Gaussians,
}


def draw_problem(name: str, seed: int, **options: Any) -> Problem:
    """The instance of the task `name` that `seed` selects."""
    if name not in PROBLEMS:
        raise GmulabError(f'unknown synthetic task "{name}"{did_you_mean(name, PROBLEMS)}')
    return PROBLEMS[name](np.random.default_rng(derive_seed(name, seed)), **options)


def generate(name: str, seed: int, sizes: Mapping[str, int], **options: Any) -> Dataset:
    """A dataset of the task `name`, with `sizes[split]` rows in each split.

    In a task with a distribution shift, only the split "test" is shifted. Each split has its own random stream, so a
    different training size leaves the task and its test set as they were.
    """
    problem = draw_problem(name, seed, **options)
    splits = {}
    for split, n in sizes.items():
        x, y = problem.sample(np.random.default_rng(derive_seed(name, seed, split)), n, test=split == "test")
        splits[split] = Split(x.astype(np.float32), y.astype(np.int64))
    return Dataset(splits, problem.classes)
