"""The one figure style: the Okabe-Ito palette, which is colour-blind safe, and embedded TrueType fonts."""

from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from gmulab.report.grids import NOT_RUN

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "h")
DPI = 150
STYLE: dict[str, Any] = {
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
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def band(axes: Axes, cells: pd.DataFrame, x: str, shade: float = 0.15, **options: Any) -> None:
    """Draw summary cells' means against their column `x`, with the interval shaded."""
    ordered = cells.sort_values(x)
    (line,) = axes.plot(ordered[x], ordered["mean"], **options)
    axes.fill_between(ordered[x], ordered["low"], ordered["high"], color=line.get_color(), alpha=shade, linewidth=0)


def mark_not_run(axes: Axes) -> None:
    axes.text(0.5, 0.5, NOT_RUN, ha="center", va="center", transform=axes.transAxes)
    axes.tick_params(which="both", bottom=False, left=False, labelbottom=False, labelleft=False)


def plain(text: str) -> str:
    """A user's `text`, which matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")
