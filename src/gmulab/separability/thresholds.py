"""The smallest width at which a random quadratic layer separates two subspaces."""

import bisect
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from gmulab.errors import GmulabError
from gmulab.seeds import derive_seed, seeds_of
from gmulab.separability.exact import is_separable
from gmulab.separability.subspaces import random_subspaces

# Rows that are drawn at once.
CHUNK = 20_000


def draw_trial(dimension: int, rank: int, trial: int) -> tuple[np.ndarray, np.random.Generator]:
    """A trial's pair of bases (2, d, r), and the generator whose next normal draws are its rows of weights."""
    rng = np.random.default_rng(derive_seed("subspace pair", dimension, rank, trial))
    return random_subspaces(2, dimension, rank, rng), rng


def exact_thresholds(
    dimension: int, rank: int, widths: Sequence[int], trials: int | Sequence[int]
) -> Iterator[int | None]:
    """For each trial, the first of the increasing `widths` that is separable, or None if none is.

    A trial's narrower layers are the first rows of its widest. Extra rows can be given v = 0, so separability
    only switches on as the width grows, and a search finds every answer from a few tests.
    """
    index = bisect.bisect_left(widths, rank * (rank + 1) // 2)
    for trial in seeds_of(trials):
        bases, rng = draw_trial(dimension, rank, trial)
        weights = rng.standard_normal((widths[-1], dimension))
        # Thresholds vary little between trials, so each search starts at the last answer.
        index = first_true(lambda width: is_separable(weights[:width], *bases), widths, index)  # noqa: B023
        yield widths[index] if index < len(widths) else None


def first_true(holds: Callable[[int], bool], values: Sequence[int], guess: int) -> int:
    """The index of the first value for which the monotone `holds` is true, or len(values), searching from `guess`."""
    low = 0
    high = len(values)
    index = min(guess, high - 1)
    stride = 1
    while low <= index < high:
        if holds(values[index]):
            high = index
            index -= stride
        else:
            low = index + 1
            index += stride
        stride *= 2
    return bisect.bisect_left(values, True, low, high, key=holds)


def projection_threshold(bases: np.ndarray, rng: np.random.Generator, limit: int = 10**7) -> int:
    """The first width, in steps of 2%, at which the projection classifier separates the orthonormal `bases` (2, d, r).

    Unlike the exact test it can fail again at a greater width, so this width is an optimistic figure.
    """
    rank = bases.shape[2]
    forms = np.zeros((2, rank, rank))
    width = 0
    while width < limit:
        more = max(1, width // 50)
        forms = forms + _forms(bases, more, rng)
        width += more
        if width >= rank and _definite(forms):
            return width
    raise GmulabError(f"the projection classifier failed at every width up to {limit}. Use more distant subspaces.")


def projection_separates(bases: np.ndarray, width: int, rng: np.random.Generator) -> bool:
    """Whether the projection classifier separates the orthonormal `bases` (2, d, r) at just this `width`."""
    return _definite(np.sum([_forms(bases, min(CHUNK, width - done), rng) for done in range(0, width, CHUNK)], 0))


def _forms(bases: np.ndarray, width: int, rng: np.random.Generator) -> np.ndarray:
    """The classifier's score on each subspace, as a quadratic form (2, r, r), for `width` fresh rows."""
    blocks = rng.standard_normal((width, bases.shape[1])) @ bases
    first, second = np.einsum("snr,snr->sn", blocks, blocks)
    return blocks.mT * np.where(first > second, 1.0, -1.0) @ blocks


def _definite(forms: np.ndarray) -> bool:
    return bool(np.linalg.eigvalsh([forms[0], -forms[1]]).min() > 0)
