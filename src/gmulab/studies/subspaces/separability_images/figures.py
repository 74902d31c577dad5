"""Figure 8."""

from collections.abc import Sequence
from string import ascii_lowercase

import pandas as pd
from matplotlib.axes import Axes

from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import NOT_RUN
from gmulab.report.marks import seeds_note, shared_cells
from gmulab.report.style import PAGE_WIDTH, panels
from gmulab.studies.subspaces.drawing import (
    SCORES,
    accuracy_by_width,
    dataset_title,
    log_ticks,
    or_not_run,
    thin_labels,
)

# The paper assumes that the classes lie on nearly orthogonal subspaces. We count that as met if the subspaces capture
# at least this share of the squared norm, and their mean principal angle is at least this many degrees.
_CAPTURED = 0.9
_DEGREES = 70


def figure8(results: Results, encoded: str | None, datasets: Sequence[str]) -> Plot:
    cells = shared_cells(select(results.metrics(), metric=list(SCORES)), ["experiment", "dataset"])
    columns = [("mcr2", encoded, f"{dataset_title(encoded or 'Images')}, MCR² features")]
    columns += [("raw", name, f"{dataset_title(name)}, pixels") for name in datasets]
    figure, grid = panels(len(SCORES), len(columns), size=(PAGE_WIDTH / 3, 2.1), sharex="col")
    drawn = []
    for column, letter, (experiment, dataset, title) in zip(grid.T, ascii_lowercase, columns, strict=False):
        column[0].set_title(f"({letter}) {title}")
        with or_not_run(*column):
            own = select(cells, experiment=experiment, dataset=dataset)
            drawn.append(own.assign(column=f"({letter})"))
            for axes, metric in zip(column, SCORES, strict=True):
                accuracy_by_width(axes, select(own, metric=metric))
                axes.set_ylim(max(0, own["mean"].min() - 0.05), 1.03)
                axes.set_xlabel(axes.get_xlabel() if axes is column[-1] else "")
            log_ticks(column[-1], own["width"])
            thin_labels(column[-1])
            _shade_untuned(column[-1], own)
            marks = column[0].get_legend_handles_labels()
    for axes, label in zip(grid[:, 0], SCORES.values(), strict=True):
        axes.set_ylabel(label)
    figure.legend(*marks, loc="outside lower center", ncols=5)
    cells = pd.concat(drawn)
    notes = [*_widths_notes(cells), seeds_note(cells, cells["column"])]
    summary = results.summary()
    geometry = summary[summary["experiment"] == "geometry"]
    if len(geometry):
        notes.append(geometry_note(geometry))
    return Plot(figure, pd.concat([cells, geometry]), notes)


def _shade_untuned(axes: Axes, cells: pd.DataFrame) -> None:
    """Mark the widths at which the tuned probe was not run."""
    widest = select(cells, metric="tuned_accuracy")["width"].max()
    if widest == cells["width"].max():
        return
    left, right = axes.get_xlim()
    start = 1.2 * widest
    axes.axvspan(start, right, color="0.93", linewidth=0)
    middle = (start * right) ** 0.5
    axes.text(middle, 0.5, NOT_RUN, rotation=90, ha="center", va="center", transform=axes.get_xaxis_transform())
    axes.set_xlim(left, right)


def _widths_notes(cells: pd.DataFrame) -> list[str]:
    """Notes for the caption on any curves that stop at a smaller width than the others."""
    widest = cells.groupby("column")["width"].max()
    notes = [
        f"Column {name} was run only up to {width:,g} units." for name, width in widest.items() if width < max(widest)
    ]
    tuned = select(cells, metric="tuned_accuracy")["width"].max()
    if tuned < max(widest):
        notes.append(f"The tuned probe was run only up to {tuned:,g} units.")
    return notes


def geometry_note(geometry: pd.DataFrame) -> str:
    """Whether the features are the nearly orthogonal subspaces that Figure 8a takes them to be."""
    train = select(geometry, split="train")
    features, pixels = (select(train, model=model).set_index("metric")["mean"] for model in ("mcr2", "pixels"))
    rates = select(geometry, metric="batch_rate_reduction").sort_values("epoch")["mean"]
    met = features["captured"] >= _CAPTURED and features["mean_angle"] >= _DEGREES
    # Metrics stored by older versions lack the rate reduction of noise. The sentence on it is then left out.
    noise = features.get("noise_rate_reduction")
    whole = (
        f" On all training images it is {features['rate_reduction']:.1f}, and {noise:.1f} for noise." if noise else ""
    )
    return (
        f"All seeds share one MCR² network. The rate reduction of its batches went from {rates.iloc[0]:.1f} in the "
        f"first epoch to {rates.iloc[-1]:.1f} in the last.{whole} Subspaces of rank {train['rank'].iloc[0]:g} hold "
        f"{features['captured']:.0%} of its classes' squared norm (pixels: {pixels['captured']:.0%}). Their principal "
        f"angles average {features['mean_angle']:.0f}° (pixels: {pixels['mean_angle']:.0f}°), and the least is "
        f"{features['smallest_angle']:.0f}°. So the classes {'are' if met else 'are not'} nearly orthogonal subspaces, "
        f"taken to mean {_CAPTURED:.0%} and a mean of {_DEGREES}°."
    )
