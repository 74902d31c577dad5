"""The tasks behind Figure 1 and the table of lemmas. Each trial is a seed of metrics.csv."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.errors import GmulabError
from gmulab.seeds import derive_seed, seeds_of
from gmulab.separability import lemmas as claims
from gmulab.separability.bounds import reconstructed_theorem_width
from gmulab.separability.subspaces import principal_angles, subspaces_at_angles
from gmulab.separability.thresholds import draw_trial, exact_thresholds, projection_threshold
from gmulab.studies.subspaces.coordinates import cell

Trials = int | Sequence[int]
Rows = Iterator[dict[str, Any]]


def phase(context: Context, *, pairs: Sequence[Sequence[int]], widths: Sequence[int], trials: Trials) -> Rows:
    """For each (dimension, rank) in `pairs` and each trial, count how many of `widths` separate the two subspaces.

    If one width separates, so does every larger one. The count is therefore enough to tell which widths separate.
    """
    for dimension, rank in pairs:
        for trial, first in zip(seeds_of(trials), exact_thresholds(dimension, rank, widths, trials), strict=True):
            count = 0 if first is None else len(widths) - widths.index(first)
            place = cell(dimension=dimension, rank=rank)
            yield {**place, "model": "exact", "seed": trial, "metric": "separable_widths", "value": count}


def by_dimension(context: Context, *, dimensions: Sequence[int], rank: int, trials: Trials) -> Rows:
    for dimension in dimensions:
        yield from _threshold_rows(dimension, rank, _thresholds(dimension, rank, trials), trials)


def by_rank(
    context: Context, *, ranks: Sequence[int], dimensions_per_rank: int, fit_from_rank: int, trials: Trials
) -> Rows:
    """The first width that separates at each rank, and for each trial its log-log slope against the rank."""
    found = {rank: _thresholds(dimensions_per_rank * rank, rank, trials) for rank in ranks}
    for rank in ranks:
        yield from _threshold_rows(dimensions_per_rank * rank, rank, found[rank], trials)
    fitted = [rank for rank in ranks if rank >= fit_from_rank]
    for model in found[ranks[0]]:
        slopes = np.polyfit(np.log(fitted), np.log([found[rank][model] for rank in fitted]), 1)[0]
        for trial, slope in zip(seeds_of(trials), slopes, strict=True):
            place = {"setting": f"rank={fitted[0]}..{fitted[-1]}"}
            yield {**place, "model": model, "seed": trial, "metric": "exponent", "value": slope}


def _thresholds(dimension: int, rank: int, trials: Trials) -> dict[str, list[int]]:
    exact = [width for width in exact_thresholds(dimension, rank, range(1, rank * (rank + 1) + 1), trials) if width]
    if len(exact) < len(seeds_of(trials)):
        raise GmulabError(f"r(r + 1) units did not separate at d = {dimension}, r = {rank}. Do the subspaces meet?")
    draws = [draw_trial(dimension, rank, trial) for trial in seeds_of(trials)]
    return {
        "exact": exact,
        "projection": [projection_threshold(bases, rng) for bases, rng in draws],
        "theorem": [reconstructed_theorem_width(principal_angles(*bases)) for bases, _ in draws],
    }


def _threshold_rows(dimension: int, rank: int, found: Mapping[str, list[int]], trials: Trials) -> Rows:
    place = cell(dimension=dimension, rank=rank)
    for model, widths in found.items():
        yield from (
            {**place, "model": model, "seed": n, "metric": "threshold", "value": w}
            for n, w in zip(seeds_of(trials), widths, strict=True)
        )


def lemmas(
    context: Context, *, samples: int, degrees: Sequence[int], angles: Sequence[Sequence[float]], trials: Trials
) -> Rows:
    for trial in seeds_of(trials):
        rng = np.random.default_rng(derive_seed("lemmas", trial))
        checks = {("B.1", f"m = {m}"): _extremes(m, samples, rng) for m in degrees}
        for case in angles:
            name = ", ".join(f"{angle:g}°" for angle in case)
            checks["B.2 to B.4", name] = _moments(np.radians(sorted(case)), samples, rng)
        for (lemma, setting), values in checks.items():
            yield from (
                {"setting": setting, "model": lemma, "seed": trial, "metric": m, "value": v} for m, v in values.items()
            )


def _extremes(degrees: int, samples: int, rng: np.random.Generator) -> dict[str, float]:
    claimed = claims.expected_extremes(degrees)
    pairs = rng.chisquare(degrees, (2, samples))
    return {
        "claimed_min": claimed[0],
        "sampled_min": pairs.min(axis=0).mean(),
        "claimed_max": claimed[1],
        "sampled_max": pairs.max(axis=0).mean(),
    }


def _moments(angles: np.ndarray, samples: int, rng: np.random.Generator) -> dict[str, float]:
    bases = subspaces_at_angles(angles, 2 * len(angles) + 1, rng)
    low, high = claims.excess_bounds(angles)
    exact = claims.exact_excess(angles)
    # Sampling noise would push the smallest eigenvalue down and the largest up. We use the diagonal entries along the
    # principal vectors instead, which have no such bias.
    sampled = claims.sampled_excess(bases, samples, rng).diagonal()
    return {
        "spectrum_error": claims.projection_spectrum_error(bases),
        "gamma1": low,
        "gamma2": high,
        "smallest": exact[0],
        "mean": exact.mean(),
        "largest": exact[-1],
        "sampled_smallest": sampled[0],
        "sampled_largest": sampled[-1],
    }
