"""Figure 2, and the table of its controls."""

from collections.abc import Sequence

import pandas as pd

from gmulab.engine.paths import config_folder
from gmulab.frames import read_csv
from gmulab.report.content import Plot, Results, Table, select
from gmulab.report.grids import NOT_RUN
from gmulab.report.labels import heading
from gmulab.report.style import COLOURS, PAGE_WIDTH, panels
from gmulab.studies.subspaces.drawing import dataset_title, or_not_run


def published_counts() -> pd.DataFrame:
    """The authors' values, by the dataset's `title`. Their script prints an index from zero, so we add one."""
    printed = read_csv(config_folder() / "published" / "separability_figure2.csv")
    printed.columns = pd.Index(["title", "label", "percent", "published"])
    return printed.assign(published=printed["published"] + 1)


def figure2(results: Results, datasets: Sequence[str]) -> Plot:
    cells = select(results.metrics(), metric="singular_values")
    cells = cells.assign(title=cells["dataset"].map(dataset_title)).merge(published_counts(), how="left")
    figure, grid = panels(1, len(datasets), size=(PAGE_WIDTH / 3, 2.6))
    for axes, dataset in zip(grid[0], datasets, strict=True):
        axes.set(title=dataset_title(dataset), xlabel="Class")
        with or_not_run(axes):
            own = select(cells, dataset=dataset)
            for index, (percent, bars) in enumerate(own.groupby("percent")):
                x = bars["label"] + 0.4 * index - 0.2
                axes.bar(x, bars["value"], 0.4, color=COLOURS[index], label=f"{percent}% of the norm")
                if bars["published"].notna().any():
                    axes.plot(x, bars["published"], "_", color="black", markersize=5, label="Published")
            axes.set_xticks(own["label"].unique())
            axes.set_title(f"{dataset_title(dataset)}: {own['images'].min()} × {own['dimension'].min()}")
    grid[0, 0].set_ylabel("Singular values needed")
    entries = {label: mark for axes in grid[0] for mark, label in zip(*axes.get_legend_handles_labels(), strict=True)}
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=3)
    columns = ["dataset", "label", "percent", "images", "dimension", "value", "published"]
    return Plot(figure, cells[columns], ["Titles give the smallest class's images × pixel values."])


def controls(results: Results) -> Table:
    names = {
        "singular_values": "One class",
        "mixed_singular_values": "Mixed classes",
        "centred_singular_values": "One class, centred",
        "mixed_centred_singular_values": "Mixed classes, centred",
    }
    cells = select(results.metrics(), percent=95)
    ranges = cells.groupby(["dataset", "metric"], sort=False)["value"].agg(_span).unstack(sort=False)
    shown = ranges.reindex(columns=list(names)).fillna(NOT_RUN).rename(index=heading, columns=names)
    return Table({"": shown.rename_axis("Dataset")}, cells)


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys(f"{end:g}" for end in (values.min(), values.max())))
