"""The one figure style: the Okabe-Ito palette, which is colour-blind safe, and embedded TrueType fonts."""

import itertools
from collections.abc import Hashable, Iterable
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from gmulab.report.grids import NOT_RUN

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
# From Paul Tol's muted palette, for the few figures with more than eight lines.
_FURTHER_COLOURS = ("#332288", "#999933", "#882255")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "h")
DPI = 150
# The inches between the margins of an A4 page. A wider figure is shrunk, and its text with it.
PAGE_WIDTH = 7.4
STYLE: dict[str, Any] = {
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9,
    "figure.constrained_layout.use": True,
    "font.family": "DejaVu Sans",
    "font.size": 8.5,
    "grid.color": "#e5e5e5",
    "image.cmap": "viridis",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "mathtext.fontset": "dejavusans",
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "savefig.dpi": DPI,
}


def styled() -> Any:
    """A context in which figures take the style. Artifacts' functions are called inside one."""
    return mpl.rc_context(STYLE)  # type: ignore[arg-type]


def panels(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (3.4, 2.6), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) array of axes, each about `size` inches. `options` go to `subplots`."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows))
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def series(index: int) -> dict[str, Any]:
    """The colour and marker of the `index`th line, so that lines differ in more than hue."""
    colours = COLOURS + _FURTHER_COLOURS
    return {"color": colours[index % len(colours)], "marker": MARKERS[index % len(MARKERS)]}


def series_by_name(names: Iterable[Hashable], *, greys: bool = True) -> dict[Hashable, dict[str, Any]]:
    """A colour and marker for each distinct name.

    Pass the names from all of a figure's panels, so that a name looks the same in every panel. With `greys=False`,
    black and grey are skipped, so that the figure can use them for something else.
    """
    styles = (style for style in map(series, itertools.count()) if greys or style["color"] not in COLOURS[-2:])
    return dict(zip(dict.fromkeys(names), styles, strict=False))


def offset(index: int, count: int) -> float:
    """The shift, between -0.5 and 0.5, that places the `index`th of `count` marks side by side with the others."""
    return (index + 0.5) / count - 0.5


def mark_not_run(axes: Axes) -> None:
    axes.text(0.5, 0.5, NOT_RUN, ha="center", va="center", transform=axes.transAxes)
    axes.tick_params(which="both", bottom=False, left=False, labelbottom=False, labelleft=False)


def plain(text: str) -> str:
    """Escape the dollar signs in a user's `text`, so that matplotlib does not read it as mathematics."""
    return text.replace("$", r"\$")
