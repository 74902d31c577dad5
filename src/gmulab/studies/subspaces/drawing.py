"""What the figures of the separability studies and the bridge share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from gmulab.report.content import NotRun
from gmulab.report.labels import ACTIVATIONS, heading
from gmulab.report.style import band, mark_not_run, plain, series

SCORES = {"train_accuracy": "Training accuracy", "accuracy": "Test accuracy", "tuned_accuracy": "Test accuracy, tuned"}


def dataset_title(name: str) -> str:
    return plain(heading(name))


def log_ticks(axes: Axes, values: Iterable[float]) -> None:
    """A logarithmic x axis, labelled at `values`."""
    ticks = sorted(set(values))
    axes.set_xscale("log")
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())


def accuracy_by_width(axes: Axes, cells: pd.DataFrame) -> None:
    """One band for each activation in `cells`."""
    for index, (name, label) in enumerate(ACTIVATIONS.items()):
        if len(curve := cells[cells["model"] == name]):
            band(axes, curve, "width", label=label, **series(index))
    finish_accuracy(axes, cells)


def finish_accuracy(axes: Axes, cells: pd.DataFrame) -> None:
    log_ticks(axes, cells["width"])
    axes.set(xlabel="Width D", ylim=(max(0, cells["mean"].min() - 0.08), 1.02))
    axes.grid(axis="y")


def median_and_range(axes: Axes, trials: pd.DataFrame, x: str, y: str, **style: object) -> None:
    """The median of `y` for each `x`, with bars from the least to the greatest."""
    spread = trials.groupby(x)[y].agg(["min", "median", "max"])
    errors = [spread["median"] - spread["min"], spread["max"] - spread["median"]]
    axes.errorbar(spread.index, spread["median"], errors, elinewidth=0.7, **style)  # type: ignore[arg-type]


@contextmanager
def or_not_run(*axes: Axes) -> Iterator[None]:
    """Mark `axes` as not run, and carry on, if the block finds nothing to draw."""
    try:
        yield
    except NotRun:
        for each in axes:
            mark_not_run(each)
