"""The data for the probes and the bridge: points on a union of subspaces, or rows sampled from a dataset.

Both kinds have training, validation and test splits.
"""

import numpy as np

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.errors import GmulabError
from gmulab.seeds import derive_seed
from gmulab.separability.subspaces import random_subspaces, sample_union


def union(
    context: Context,
    *,
    dimension: int,
    rank: int,
    classes: int,
    noise: float,
    per_class: int,
    seed: int,
    unit_norm: bool,
) -> Dataset:
    """Fresh subspaces for each `seed`, and separate points for each split."""
    rng = np.random.default_rng(derive_seed("union", dimension, rank, classes, seed))
    bases = random_subspaces(classes, dimension, rank, rng)
    sizes = {"train": per_class, "validation": per_class // 4, "test": per_class}
    splits = {name: _split(*sample_union(bases, size, rng, noise), unit_norm) for name, size in sizes.items()}
    return Dataset(splits, classes)


def sample(context: Context, *, per_class: int, seed: int, unit_norm: bool) -> Dataset:
    """`per_class` training rows of each class, a fifth as many others for validation, and the whole test split.

    Images that are not brought to unit norm are standardised by the mean and deviation of all training pixels.
    """
    source = context.dataset()
    train = source.splits["train"]
    test = source.splits["test"]
    rng = np.random.default_rng(derive_seed("sample", seed))
    needed = per_class + -(-per_class // 5)
    members = [rng.permutation(np.flatnonzero(train.y == label)) for label in np.unique(train.y)]
    fewest = min(map(len, members))
    if fewest < needed:
        raise GmulabError(
            f"per_class is {per_class}, which takes {needed} rows of each class with those for validation, "
            f"but one class has {fewest}. Lower it to {fewest * 5 // 6}."
        )
    chosen = np.array([rows[:needed] for rows in members])
    fitted = chosen[:, :per_class].ravel()
    held = chosen[:, per_class:].ravel()
    parts = {"train": (train.x[fitted], train.y[fitted]), "validation": (train.x[held], train.y[held])}
    parts["test"] = test.x, test.y
    images = train.x.ndim > 2
    mean, deviation = (parts["train"][0].mean(), parts["train"][0].std()) if images and not unit_norm else (0.0, 1.0)
    splits = {
        name: _split((x.reshape(len(x), -1).astype(np.float32) - mean) / deviation, y, unit_norm)
        for name, (x, y) in parts.items()
    }
    return Dataset(splits, source.classes, source.provenance)


def _split(x: np.ndarray, y: np.ndarray, unit_norm: bool) -> Split:
    if unit_norm:
        x = x / np.linalg.norm(x, axis=1, keepdims=True).clip(1e-30)
    return Split(x.astype(np.float32), y.astype(np.int64))
