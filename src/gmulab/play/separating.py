"""Two random subspaces behind a random quadratic layer, at any width."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from gmulab.report.style import COLOURS, DPI, panels, series, styled
from gmulab.separability.exact import separating_hyperplane
from gmulab.separability.features import random_features
from gmulab.separability.subspaces import sample_union
from gmulab.separability.thresholds import draw_trial, exact_thresholds

MOST_RANK = 8
LEAST_WIDTH = 2
# r(r+1) units always suffice.
MOST_WIDTH = MOST_RANK * (MOST_RANK + 1)
TRIALS = 20
POINTS = 300


class View(NamedTuple):
    """Points (n, 2) of the classes `labels`. The first axis is the distance from a hyperplane.

    The `margin` is the least such distance over all unit vectors of both subspaces. It is 0 if nothing separates them.
    """

    points: np.ndarray
    labels: np.ndarray
    margin: float

    @property
    def separable(self) -> bool:
        return self.margin > 0


def view(dimension: int, rank: int, width: int, trial: int) -> View:
    return _views(dimension, rank, trial)[width]


def picture(dimension: int, rank: int, width: int, trial: int) -> tuple[Figure, Figure]:
    """The points, and how often each width separates."""
    views = _views(dimension, rank, trial)
    seen = views[width]
    # Every width of a draw has the same axes, so a gap that looks wider is wider.
    reach_x, reach_y = 1.05 * np.max([np.abs(each.points).max(0) for each in views.values()], axis=0)
    widths = np.arange(1, MOST_WIDTH + 1)
    share = (np.array(_thresholds(dimension, rank))[:, None] <= widths).mean(0)
    with styled():
        scatter, ((left,),) = panels(size=(4, 3))
        for label in (0, 1):
            left.scatter(*seen.points[seen.labels == label].T, 8, label=f"Subspace {label + 1}", **series(label))
        left.axvline(0, color="black", linestyle="--", linewidth=0.9)
        left.set(xlabel="Distance from the hyperplane", ylabel="Position along it")
        left.set(xlim=(-reach_x, reach_x), ylim=(-reach_y, reach_y))
        scatter.legend(loc="outside upper center", ncols=2)
        curve, ((right,),) = panels(size=(4, 3))
        right.step(widths, share, where="mid", color=COLOURS[2])
        right.axvline(width, color="black", linewidth=0.9)
        right.set(xlabel="Width", ylabel=f"Share of {TRIALS} draws that are separable", xlim=(0, MOST_WIDTH + 1))
    for figure in (scatter, curve):
        figure.set_dpi(DPI)
    return scatter, curve


def verdict(seen: View, width: int) -> str:
    """What the picture shows, as HTML."""
    if seen.separable:
        return (
            f"With {width} units, <b>a hyperplane separates the two whole subspaces</b>. It is the dashed line. "
            f"Its margin is {seen.margin:.2g}: no point of length 1 lands nearer to it."
        )
    wrong = ((seen.points[:, 0] < 0) != seen.labels).mean()
    return (
        f"With {width} units, <b>no hyperplane separates the two whole subspaces</b>. "
        f"The dashed one is a least-squares fit, and has {wrong:.0%} of these points on the wrong side."
    )


@lru_cache(maxsize=16)
def _views(dimension: int, rank: int, trial: int) -> dict[int, View]:
    """One draw at every width. A wider layer has the same first rows, so widening only ever helps."""
    bases, rng = draw_trial(dimension, rank, trial)
    weights = rng.standard_normal((MOST_WIDTH, dimension))
    x, labels = sample_union(bases, POINTS, rng)
    features = random_features(x / np.linalg.norm(x, axis=1, keepdims=True), weights)
    views = {}
    best_normal = np.empty(0)
    best_margin = 0.0
    for width in range(LEAST_WIDTH, MOST_WIDTH + 1):
        found = separating_hyperplane(weights[:width], *bases)
        # The test returns any hyperplane that separates, and its margin may be poor. A narrower layer's hyperplane
        # still separates if it gives the new units no weight, so we keep the best one so far.
        margin = 0.0 if found is None else _margin(found, weights[:width], bases)
        if found is not None and margin > best_margin:
            best_normal = found
            best_margin = margin
        if best_margin > 0:
            normal = np.pad(best_normal, (0, width - len(best_normal)))
        else:
            normal = np.linalg.lstsq(features[:, :width], 1.0 - 2 * labels)[0]
        views[width] = View(_projected(features[:, :width], normal), labels, best_margin)
    return views


def _margin(normal: np.ndarray, weights: np.ndarray, bases: np.ndarray) -> float:
    """The least distance from the hyperplane over all unit vectors of both subspaces.

    On a subspace the score is a quadratic form, so its extreme over unit vectors is an eigenvalue.
    """
    least = []
    for sign, basis in zip((1, -1), bases, strict=True):
        block = weights @ basis
        least.append(np.linalg.eigvalsh(sign * (block.T * normal) @ block)[0])
    return float(min(least) / np.linalg.norm(normal))


def _projected(features: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Each point's distance from the hyperplane, and its position in the direction along it that varies most."""
    normal = normal / np.linalg.norm(normal)
    along = features - np.outer(features @ normal, normal)
    along -= along.mean(0)
    widest = np.linalg.eigh(along.T @ along).eigenvectors[:, -1]
    # An eigenvector's sign is arbitrary, and the picture should not flip from one width to the next.
    widest = widest * np.copysign(1, widest.sum())
    return np.column_stack([features @ normal, along @ widest])


@lru_cache
def _thresholds(dimension: int, rank: int) -> list[float]:
    return [width or np.inf for width in exact_thresholds(dimension, rank, range(1, MOST_WIDTH + 1), TRIALS)]
