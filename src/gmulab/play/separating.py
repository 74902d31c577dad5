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
# r(r+1) units always suffice.
MOST_WIDTH = MOST_RANK * (MOST_RANK + 1)
TRIALS, POINTS = 20, 300


class View(NamedTuple):
    """Points (n, 2) of the classes `labels`. The first axis is the score of a hyperplane, which is zero on it."""

    points: np.ndarray
    labels: np.ndarray
    separable: bool


def view(dimension: int, rank: int, width: int, trial: int) -> View:
    """A wider layer has the same first rows, so widening one trial only ever helps."""
    bases, rng = draw_trial(dimension, rank, trial)
    weights = rng.standard_normal((MOST_WIDTH, dimension))[:width]
    x, labels = sample_union(bases, POINTS, rng)
    features = random_features(x / np.linalg.norm(x, axis=1, keepdims=True), weights)
    exact = separating_hyperplane(weights, *bases)
    normal = np.linalg.lstsq(features, 1.0 - 2 * labels)[0] if exact is None else exact
    normal = normal / np.linalg.norm(normal)
    along = features - np.outer(features @ normal, normal)
    along -= along.mean(0)
    widest = np.linalg.svd(along, full_matrices=False).Vh[0]
    return View(np.column_stack([features @ normal, along @ widest]), labels, exact is not None)


def picture(seen: View, dimension: int, rank: int, width: int) -> tuple[Figure, Figure]:
    """The points, and how often each width separates."""
    widths = np.arange(1, MOST_WIDTH + 1)
    share = (np.array(_thresholds(dimension, rank))[:, None] <= widths).mean(0)
    with styled():
        scatter, ((left,),) = panels(size=(4, 3))
        for label in (0, 1):
            left.scatter(*seen.points[seen.labels == label].T, 8, label=f"Subspace {label + 1}", **series(label))
        left.axvline(0, color="black", linestyle="--", linewidth=0.9)
        left.set(xlabel="Distance from the hyperplane", ylabel="Position along it")
        scatter.legend(loc="outside upper center", ncols=2)
        curve, ((right,),) = panels(size=(4, 3))
        right.step(widths, share, where="mid", color=COLOURS[2])
        right.axvline(width, color="black", linewidth=0.9)
        right.set(xlabel="Width", ylabel=f"Share of {TRIALS} draws that are separable", xlim=(0, MOST_WIDTH + 1))
    for figure in (scatter, curve):
        figure.set_dpi(DPI)
    return scatter, curve


def verdict(seen: View, width: int) -> str:
    units = f"With {width} unit{'s' * (width > 1)}"
    if seen.separable:
        return f"{units}, **a hyperplane separates the two whole subspaces**. It is the dashed line."
    wrong = ((seen.points[:, 0] < 0) != seen.labels).mean()
    return (
        f"{units}, **no hyperplane separates the two whole subspaces**. "
        f"The dashed one is a least-squares fit, and has {wrong:.0%} of these points on the wrong side."
    )


@lru_cache
def _thresholds(dimension: int, rank: int) -> list[float]:
    return [width or np.inf for width in exact_thresholds(dimension, rank, range(1, MOST_WIDTH + 1), TRIALS)]
