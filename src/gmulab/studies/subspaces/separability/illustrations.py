"""Figures 3, 4, 9 and 10. Every point, angle, hyperplane and verdict in them is computed."""

from itertools import product

import numpy as np
import pandas as pd
import scipy.optimize
from matplotlib.axes import Axes

from gmulab.report.content import Plot, Results
from gmulab.report.style import COLOURS, PAGE_WIDTH, panels, series
from gmulab.separability.exact import separating_hyperplane
from gmulab.separability.features import random_features
from gmulab.separability.subspaces import principal_angles, random_subspaces

_DIAGONALS = np.array([[[1.0], [1.0]], [[-1.0], [1.0]]]) / np.sqrt(2)


def figure3(results: Results) -> Plot:
    plane = np.eye(3, 2)
    line = np.array([[0.75], [0.25], [0.6]])
    (angle,) = principal_angles(plane, line)
    along, shadow = (vector / np.linalg.norm(vector) for vector in (line[:, 0], (plane @ plane.T @ line)[:, 0]))
    turns = np.linspace(0, angle, 30)[:, None]
    arc = 0.5 * (np.sin(angle - turns) * shadow + np.sin(turns) * along) / np.sin(angle)

    figure, grid = panels(size=(4.2, 3.0), subplot_kw={"projection": "3d"})
    axes = grid[0, 0]
    corners = np.meshgrid([-1, 1], [-1, 1])
    axes.plot_surface(*corners, np.zeros((2, 2)), color=COLOURS[0], alpha=0.15, shade=False, clip_on=False)
    for index, (vector, start, label) in enumerate([(shadow, 0, "$S_1$, a plane"), (along, -0.8, "$S_2$, a line")]):
        axes.plot(*np.outer(vector, [start, 1]), markevery=[1], label=label, **series(index))
    axes.plot(*arc.T, color="black", linewidth=0.9)
    axes.text(*1.1 * arc[12], f"θ = {np.degrees(angle):.1f}°")
    axes.set_axis_off()
    axes.set_aspect("equal")
    axes.set_box_aspect(axes.get_box_aspect(), zoom=1.35)
    axes.view_init(elev=18, azim=-65)
    axes.legend(loc="upper left")
    vectors = pd.DataFrame([shadow, along], columns=["x1", "x2", "x3"])
    return Plot(figure, vectors.assign(subspace=["plane", "line"], angle_degrees=np.degrees(angle)))


def figure4(results: Results) -> Plot:
    bases, weights, v = _legible_draw()
    x, y = _points_on(bases)
    figure, axes = panels(1, 2, size=(2.9, 2.8))
    tables = [
        _scatter(axes[0, 0], x, y, "Inputs $x$"),
        _scatter(axes[0, 1], random_features(x, weights), y, "Features $(Wx)^2$"),
    ]
    axes[0, 1].axline((0, 0), np.abs(v[::-1]) / np.abs(v).max() / 10, color="black", linestyle="--", label="Hyperplane")
    figure.legend(*axes[0, 1].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return Plot(figure, pd.concat(tables))


def figure9(results: Results) -> Plot:
    x = np.array(list(product([-1.0, 1.0], repeat=2)))
    y = (x.prod(axis=1) < 0).astype(int)
    figure, axes = panels(size=(3.2, 3.2))
    for label in (0, 1):
        direction = np.linalg.svd(x[y == label]).Vh[0]
        axes[0, 0].axline((0, 0), direction, color=COLOURS[label], linewidth=0.8)
    table = _scatter(axes[0, 0], x, y, "XOR", size=60)
    axes[0, 0].set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5), adjustable="box")
    figure.legend(loc="outside lower center", ncols=2)
    return Plot(figure, table)


def figure10(results: Results) -> Plot:
    x, y = _points_on(_DIAGONALS)
    views = {
        "Inputs $x$": x,
        "$x^2$": random_features(x, np.eye(2)),
        "ReLU($x$)": random_features(x, np.eye(2), "relu"),
    }
    figure, axes = panels(1, 3, size=(PAGE_WIDTH / 3, 2.7))
    tables = [_scatter(each, points, y, title) for each, (title, points) in zip(axes[0], views.items(), strict=True)]
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return Plot(figure, pd.concat(tables))


def _legible_draw() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two lines, weights and their hyperplane: the first random draw whose features are far enough apart to see."""
    rng = np.random.default_rng(0)
    while True:
        bases = random_subspaces(2, 2, 1, rng)
        weights = rng.standard_normal((2, 2))
        rays = np.square(weights @ bases)
        v = separating_hyperplane(weights, *bases)
        if v is not None and principal_angles(*rays)[0] > 0.7 and np.ptp(np.log(rays.sum(axis=1))) < 0.7:
            return bases, weights, v


def _points_on(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced non-zero points (n, 2) on two `lines` (2, 2, 1), staggered so that neither hides the other."""
    steps = [np.linspace(-reach, reach, number) for reach, number in ((1, 12), (10 / 11, 10))]
    points = [np.outer(step, line) for step, line in zip(steps, lines, strict=True)]
    return np.concatenate(points), np.repeat([0, 1], [len(step) for step in steps])


def _scatter(axes: Axes, points: np.ndarray, y: np.ndarray, title: str, size: float = 14) -> pd.DataFrame:
    """Draw `points` (n, 2), and say whether any line, through the origin or not, splits them."""
    signed = (2 * y[:, None] - 1) * np.column_stack([points, np.ones(len(y))])
    separable = scipy.optimize.linprog(np.zeros(3), signed, -np.ones(len(y)), bounds=(None, None)).success
    for label in (0, 1):
        axes.scatter(
            points[y == label, 0], points[y == label, 1], size, label=f"$S_{label + 1}$", zorder=3, **series(label)
        )
    axes.set_title(f"{title}: {'separable' if separable else 'not separable'}")
    axes.set(xlabel="First coordinate", ylabel="Second coordinate")
    axes.set_aspect("equal", adjustable="datalim")
    columns = {"panel": title.replace("$", ""), "subspace": y + 1, "x1": points[:, 0], "x2": points[:, 1]}
    return pd.DataFrame({**columns, "separable": separable})
