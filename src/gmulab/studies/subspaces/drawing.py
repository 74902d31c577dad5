"""What the figures of the separability studies and the bridge share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from gmulab.report.content import NotRun
from gmulab.report.labels import ACTIVATIONS, heading
from gmulab.report.marks import curve, spread
from gmulab.report.style import mark_not_run, plain, series

SCORES = {"train_accuracy": "Training accuracy", "accuracy": "Test accuracy", "tuned_accuracy": "Test accuracy, tuned"}
# The curves of ReLU and leaky ReLU overlap, and those of ELU and GELU often do. To keep both of a pair visible, ReLU
# and ELU are drawn broad and pale with open marks, and leaky ReLU and GELU are drawn dashed on top.
_BENEATH = ("relu", "elu")
_ABOVE = ("leaky_relu", "gelu")
_MOST_LABELS = 6


def dataset_title(name: str) -> str:
    return plain(heading(name))


def log_ticks(axes: Axes, values: Iterable[float]) -> None:
    """A logarithmic x axis, labelled at `values`."""
    ticks = sorted(set(values))
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def accuracy_by_width(axes: Axes, cells: pd.DataFrame) -> None:
    """One curve for each activation in `cells`."""
    for index, (name, label) in enumerate(ACTIVATIONS.items()):
        own = cells[cells["model"] == name]
        if len(own):
            curve(axes, own, "width", shade=0.1, label=label, **_activation_style(name, index))
    finish_accuracy(axes, cells)


def _activation_style(name: str, index: int) -> dict[str, Any]:
    style = series(index)
    if name in _BENEATH:
        open_marks = {"markersize": 6, "markerfacecolor": "white", "markeredgecolor": style["color"]}
        return style | open_marks | {"color": (style["color"], 0.45), "linewidth": 3}
    if name in _ABOVE:
        return style | {"markersize": 3, "linewidth": 1.1, "linestyle": "--"}
    return style


def thin_labels(axes: Axes) -> None:
    """Label only every other tick of a narrow panel, if it has so many that the labels would touch."""
    labels = axes.get_xticklabels()
    if len(labels) > _MOST_LABELS:
        for label in labels[::-1][1::2]:
            label.set_visible(False)


def finish_accuracy(axes: Axes, cells: pd.DataFrame) -> None:
    log_ticks(axes, cells["width"])
    axes.set(xlabel="Width D", ylim=(max(0, cells["mean"].min() - 0.08), 1.02))
    axes.grid(axis="y")


def median_and_range(axes: Axes, trials: pd.DataFrame, x: str, y: str, **style: Any) -> None:
    """The median of `y` for each `x`, with bars from the least to the greatest, or dots if there are few."""
    cells = trials.groupby(x)[y].agg(low="min", median="median", high="max", n="size", values=list)
    (line,) = axes.plot(cells.index, cells["median"], **style)
    spread(axes, cells, cells.index, line.get_color())


@contextmanager
def or_not_run(*axes: Axes) -> Iterator[None]:
    """Mark `axes` as not run, and carry on, if the block finds nothing to draw."""
    try:
        yield
    except NotRun:
        for each in axes:
            mark_not_run(each)
