"""The tasks that test the paper's guarantees at chosen angles, at unequal ranks, and with more than two classes.

Each trial is stored as one seed of metrics.csv.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.seeds import derive_seed, seeds_of
from gmulab.separability import lemmas
from gmulab.separability.bounds import one_against_rest, reconstructed_corollary_width, reconstructed_theorem_width
from gmulab.separability.exact import is_separable, one_against_all
from gmulab.separability.subspaces import random_subspaces, subspaces_at_angles
from gmulab.separability.thresholds import first_true, projection_separates, projection_threshold

Trials = int | Sequence[int]
Rows = Iterator[dict[str, Any]]


def at_angles(context: Context, *, angles: Sequence[float], trials: Trials) -> Rows:
    """Whether the proof's classifier separates at Theorem 3.1's own width. `angles` are in degrees."""
    radians = np.radians(angles)
    setting = ", ".join(f"{angle:g}°" for angle in angles)
    width = reconstructed_theorem_width(radians)
    rank = len(angles)
    for trial, rng in _trials(trials, "angles", setting):
        bases = subspaces_at_angles(radians, 2 * rank, rng)
        exact = _pair_threshold(bases[0], bases[1], rng)
        yield from _rows(setting, trial, exact=exact, bound=width, succeeds=projection_separates(bases, width, rng))
        # Lemmas B.5 and B.6 are steps of the same proof.
        tail, moments = lemmas.bernstein_ratios(bases, rng)
        yield from _rows(setting, trial, tail_ratio=tail, moment_ratio=moments)


def unequal_ranks(context: Context, *, ranks: Sequence[Sequence[int]], trials: Trials) -> Rows:
    for pair in ranks:
        for trial, rng in _trials(trials, "ranks", *pair):
            first, second = (random_subspaces(1, 4 * max(pair), rank, rng)[0] for rank in pair)
            values = {"exact": _pair_threshold(first, second, rng), "enough": _enough(pair)}
            yield from _rows(" and ".join(map(str, pair)), trial, **values)


def many_classes(context: Context, *, classes: Sequence[int], rank: int, trials: Trials) -> Rows:
    """The first widths at which the exact test and the proof's classifier separate every class from the rest.

    Each trial also reports the width that Corollary 3.2 requires.
    """
    for count in classes:
        for trial, rng in _trials(trials, "classes", count, rank):
            bases = random_subspaces(count, 4 * count * rank, rank, rng)
            weights = rng.standard_normal((_enough([rank] * count), bases.shape[1]))
            exact = _first_width(lambda rows: one_against_all(rows, bases) is not None, weights)  # noqa: B023
            # Every class uses the same seed and so the same random weights, as if they all shared one layer.
            seed = rng.integers(2**63)
            projection = max(
                projection_threshold(pair, np.random.default_rng(seed)) for pair in one_against_rest(bases)
            )
            values = {"exact": exact, "projection": projection, "bound": reconstructed_corollary_width(bases)}
            yield from _rows(f"{count} of rank {rank}", trial, **values)


def _trials(trials: Trials, *names: str | int) -> Iterator[tuple[int, np.random.Generator]]:
    return ((trial, np.random.default_rng(derive_seed("guarantees", *names, trial))) for trial in seeds_of(trials))


def _enough(ranks: Sequence[int]) -> int:
    """The width that docs/separability.md proves to suffice."""
    return sum(rank * (rank + 1) // 2 for rank in ranks)


def _pair_threshold(first: np.ndarray, second: np.ndarray, rng: np.random.Generator) -> int:
    weights = rng.standard_normal((_enough([first.shape[1], second.shape[1]]), len(first)))
    return _first_width(lambda rows: is_separable(rows, first, second), weights)


def _first_width(separates: Callable[[np.ndarray], bool], weights: np.ndarray) -> int:
    """The fewest leading rows of `weights` that separate, or len(weights) + 1 if even all the rows do not."""
    return 1 + first_true(lambda width: separates(weights[:width]), range(1, len(weights) + 1), len(weights) // 2)


def _rows(setting: str, trial: int, **values: float) -> Rows:
    return (
        {"setting": setting, "seed": trial, "metric": name, "value": float(value)} for name, value in values.items()
    )
