"""Differences on each dataset, and the critical difference diagram."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gmulab.models.roles import label
from gmulab.report.content import NotRun, Plot, Results, select
from gmulab.report.marks import means, seeds_note, seeds_used, shared_cells
from gmulab.report.style import offset, panels, plain, series
from gmulab.stats.ranks import critical_difference, indistinct_groups, mean_ranks

METRIC = "balanced_accuracy"
MEANINGS = {
    "gmu_s": "GMU-S is a residual network whose first layer has GMUs of orders 0 to 3.",
    "gmu_d": "GMU-D is a residual network whose first layer has GMUs that each span the powers of one vector.",
}


def differences(results: Results, challengers: Sequence[str], baselines: Sequence[str]) -> Plot:
    if not (challengers and baselines):
        raise NotRun
    scores = select(results.metrics(), metric=METRIC)[["dataset", "seed", "model", "value"]]
    pairs = select(scores, model=list(challengers)).merge(
        select(scores, model=list(baselines)).rename(columns={"model": "baseline", "value": "rival"})
    )
    pairs["value"] -= pairs.pop("rival")
    gaps = shared_cells(pairs, ["dataset"])
    order = select(gaps, model=challengers[0], baseline=baselines[0]).sort_values("mean")["dataset"].tolist()
    figure, axes = panels(1, len(baselines), size=(3.6, 1.2 + 0.26 * len(order)), sharey=True)
    for ax, baseline in zip(axes[0], baselines, strict=True):
        ax.axvline(0, color="black", linewidth=0.8)
        for index, model in enumerate(challengers):
            cells = select(gaps, model=model, baseline=baseline).set_index("dataset").reindex(order)
            y = np.arange(len(order)) - 0.5 * offset(index, len(challengers))
            means(ax, cells, y, horizontal=True, linestyle="none", label=plain(label(model)), **series(index))
        ax.set_yticks(range(len(order)), map(plain, order))
        ax.set(xlabel=f"Lead in balanced accuracy\nover {plain(label(baseline))}", ylim=(-0.6, len(order) - 0.4))
        ax.locator_params(axis="x", nbins=6)
        ax.grid(axis="y")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=len(challengers))
    return Plot(figure, gaps, [*_meanings(gaps), seeds_note(gaps, gaps["dataset"])])


def ranks(results: Results) -> Plot:
    cells = shared_cells(select(results.metrics(), metric=METRIC), ["dataset"])
    scores = cells.pivot(index="dataset", columns="model", values="mean")
    datasets, models = scores.shape
    if models < 2:
        raise NotRun
    rank = pd.Series(mean_ranks(scores), index=scores.columns).sort_values()
    critical = critical_difference(models, datasets)
    groups = indistinct_groups(rank, critical)

    first_label = 0.7 + 0.4 * len(groups)
    half = (models + 1) // 2
    depth = first_label + 0.8 * half
    figure, ((ax,),) = panels(size=(5.6, 0.9 + 0.24 * depth))
    ax.set(xlim=(1, models), ylim=(depth, 0), xticks=range(1, models + 1), yticks=[])
    ax.set_title(f"Mean rank over {datasets} datasets (critical difference {critical:.2f})")
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    for place, (model, value) in enumerate(rank.items()):
        # The better half is named on the left and the rest on the right, nested so that no lines cross.
        left = place < half
        y = first_label + 0.8 * (place if left else models - 1 - place)
        edge = 1 if left else models
        ax.plot([value, value, edge], [0, y, y], color="black", linewidth=0.8, clip_on=False)
        ax.text(edge, y, f" {plain(label(model))} ({value:.2f}) ", ha="right" if left else "left", va="center")
    for row, group in enumerate(groups):
        ax.plot(group, [0.45 + 0.4 * row] * 2, color=series(0)["color"], linewidth=3.5, clip_on=False)
    numbers = rank.rename("mean_rank").reset_index().assign(datasets=datasets, critical_difference=critical)
    return Plot(figure, numbers, [*_meanings(cells), f"Models are ranked on {seeds_used(cells, cells['dataset'])}."])


def _meanings(cells: pd.DataFrame) -> list[str]:
    return [meaning for model, meaning in MEANINGS.items() if model in set(cells["model"])]
