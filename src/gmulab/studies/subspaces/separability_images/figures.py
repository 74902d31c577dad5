"""Figure 8."""

from collections.abc import Sequence

import pandas as pd

from gmulab.report.content import Plot, Results, select
from gmulab.report.grids import interval_note
from gmulab.report.style import panels
from gmulab.studies.subspaces.drawing import SCORES, accuracy_by_width, dataset_title, log_ticks, or_not_run

# The paper's premise counts as met from here on.
_CAPTURED, _DEGREES = 0.9, 70


def figure8(results: Results, encoded: str | None, datasets: Sequence[str]) -> Plot:
    cells = results.summary()
    columns = [("mcr2", encoded, f"(a) {dataset_title(encoded or 'Images')}, MCR² features")]
    columns += [("raw", name, f"(b) {dataset_title(name)}") for name in datasets]
    figure, grid = panels(len(SCORES), len(columns), size=(3.2, 2.1), sharex="col")
    for column, (experiment, dataset, title) in zip(grid.T, columns, strict=True):
        column[0].set_title(title)
        with or_not_run(*column):
            own = select(cells, experiment=experiment, dataset=dataset)
            for axes, metric in zip(column, SCORES, strict=True):
                accuracy_by_width(axes, select(own, metric=metric))
                axes.set_ylim(max(0, own["mean"].min() - 0.05), 1.02)
                axes.set_xlabel(axes.get_xlabel() if axes is column[-1] else "")
            log_ticks(column[-1], own["width"])
            marks = column[0].get_legend_handles_labels()
    for axes, label in zip(grid[:, 0], SCORES.values(), strict=True):
        axes.set_ylabel(label)
    figure.legend(*marks, loc="outside lower center", ncols=5)
    notes = [interval_note(select(cells, metric="accuracy"))]
    if len(geometry := cells[cells["experiment"] == "geometry"]):
        notes.append(geometry_note(geometry))
    return Plot(figure, cells, notes)


def geometry_note(geometry: pd.DataFrame) -> str:
    """Whether the features are the nearly orthogonal subspaces that Figure 8a takes them to be."""
    train = select(geometry, split="train")
    features, pixels = (select(train, model=model).set_index("metric")["mean"] for model in ("mcr2", "pixels"))
    rates = select(geometry, metric="batch_rate_reduction").sort_values("epoch")["mean"]
    met = features["captured"] >= _CAPTURED and features["mean_angle"] >= _DEGREES
    # The first release did not measure this.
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
