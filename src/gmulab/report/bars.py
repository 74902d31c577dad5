"""The plain bar chart that stands beside a conclusion."""

from collections.abc import Mapping

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from gmulab.report.style import COLOURS, panels, plain
from gmulab.stats.intervals import mean_interval


def bars(groups: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each group. Its rows have a `model`, a `test` and one seed's `value`, which is an accuracy."""
    most = max(rows["model"].nunique() for rows in groups.values())
    figure, axes = panels(len(groups), size=(5.2, 0.62 + 0.3 * most + 0.4 / len(groups)), sharex=True)
    for ax, (title, rows) in zip(axes[:, 0], groups.items(), strict=True):
        style = {"palette": COLOURS[: rows["test"].nunique()], "err_kws": {"linewidth": 1}, "saturation": 1}
        sns.barplot(rows, x="value", y="model", hue="test", errorbar=_student, ax=ax, **style)
        for series in ax.containers:
            for bar in series:
                middle = bar.get_y() + bar.get_height() / 2
                ax.text(0.008, middle, f"{bar.get_width():.3f}", color="white", va="center_baseline", fontsize=7)
        ax.set(xlabel="Accuracy", ylabel="", xlim=(0, 1))
        ax.set_title(plain(title), loc="left")
        ax.get_legend().remove()
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


def _student(values: pd.Series) -> tuple[float, float]:
    interval = mean_interval(values)
    return interval.low, interval.high
