"""The plain bar chart that stands beside a conclusion."""

from collections.abc import Mapping

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from gmulab.report.marks import spread
from gmulab.report.style import COLOURS, offset, panels, plain

# The share of a row that its bars fill.
_FILLED = 0.8
# A bar shorter than this has its number printed beside it, because white digits would run off its end.
_HOLDS_A_NUMBER = 0.1


def bars(groups: Mapping[str, pd.DataFrame]) -> Figure:
    """A bar chart of accuracies, with one panel for each title in `groups`.

    Each frame has rows as `marks.shared_cells` makes them, with the columns `model` and `test` (the test set).
    """
    counts = [cells["model"].nunique() for cells in groups.values()]
    height = 0.62 + (0.3 * sum(counts) + 0.4) / len(groups)
    figure, axes = panels(len(groups), size=(5.2, height), sharex=True, height_ratios=counts)
    tests = list(pd.concat(groups.values())["test"].unique())
    style = {"hue_order": tests, "palette": COLOURS[: len(tests)], "saturation": 1, "width": _FILLED}
    for ax, (title, cells) in zip(axes[:, 0], groups.items(), strict=True):
        models = list(cells["model"].unique())
        sns.barplot(cells, x="mean", y="model", hue="test", order=models, dodge=True, errorbar=None, ax=ax, **style)
        beside = {test: _FILLED * offset(index, len(tests)) for index, test in enumerate(tests)}
        middles = cells["model"].map(models.index) + cells["test"].map(beside)
        spread(ax, cells, middles, "black", horizontal=True)
        furthest = cells["high"].fillna(cells["values"].map(max))
        for middle, mean, end in zip(middles, cells["mean"], furthest, strict=True):
            place = {"x": 0.008, "color": "white"} if mean >= _HOLDS_A_NUMBER else {"x": end + 0.015, "color": "black"}
            ax.text(y=middle, s=f"{mean:.3f}", va="center_baseline", fontsize=7, **place)
        ax.set(xlabel="Accuracy", ylabel="", xlim=(0, 1), ylim=(len(models) - 0.5, -0.5))
        ax.set_yticks(range(len(models)), map(plain, models))
        ax.set_title(plain(title), loc="left")
        ax.get_legend().remove()
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure
