"""Figure 3, and the figure of Propositions 1 and 2."""

import numpy as np
import pandas as pd

from gmulab.report.content import Plot, Results, select
from gmulab.report.marks import curve, means, seeds_note, shared_cells
from gmulab.report.style import PAGE_WIDTH, panels, series

POSTERIORS = {
    ("eci", "exact"): "a. Exponential model (ECI), exact posterior",
    ("cl_scm", "exact"): "b. Latent model (CL-SCM), exact posterior",
    ("cl_scm", "map"): "c. Latent model, MAP posterior",
    ("cl_scm_map_labels", "map"): "d. Labels drawn from the MAP posterior",
}


def figure3(results: Results, intrinsic_dimension: int) -> Plot:
    metrics = select(results.metrics(), metric=["variation", "closed_form"]).drop(columns="train_size")
    cells = shared_cells(metrics, ["dataset"])
    titles = {"full_rank": "a. Full-rank data", "low_dimension": f"b. Intrinsic dimension {intrinsic_dimension}"}
    figure, axes = panels(1, 2, size=(PAGE_WIDTH / 2, 2.9), sharey=True)
    for panel, (dataset, title) in zip(axes[0], titles.items(), strict=True):
        for index, (order, own) in enumerate(select(cells, dataset=dataset).groupby("order")):
            exact, found = (select(own, metric=metric).sort_values("d") for metric in ("closed_form", "variation"))
            panel.plot(exact["d"], exact["mean"], color=series(index)["color"])
            means(panel, found, found["d"], linestyle="", label=f"k = {order:.0f}", **series(index))
        panel.set(title=title, xlabel="Dimension d")
    axes[0, 0].set(ylabel="Coefficient of variation", ylim=(0, None))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right upper")
    return Plot(figure, cells, [seeds_note(cells)])


def propositions(results: Results) -> Plot:
    cells = _geometric_means(select(results.metrics(), metric="kl_divergence"))
    figure, axes = panels(2, 2, size=(3.6, 2.6), sharex=True, sharey=True)
    for panel, ((dataset, setting), title) in zip(axes.flat, POSTERIORS.items(), strict=True):
        for index, model in enumerate(("GMU layer", "Perceptron layer")):
            own = select(cells, dataset=dataset, setting=setting, model=model)
            curve(panel, own, "train_size", label=model, linestyle="--" if index else "-", **series(index))
        panel.set(title=title, xscale="log", yscale="log", xlabel="Training rows", ylabel="KL divergence (nats)")
        panel.label_outer()
    gap = select(cells, model="MAP posterior")["mean"].item()
    axes[0, 1].axhline(gap, color="0.4", linestyle=":", label="The MAP posterior itself")
    axes[0, 0].set_ylim(cells["mean"].min() / 3, cells["mean"].max() * 3)
    figure.legend(*axes[0, 1].get_legend_handles_labels(), loc="outside lower center", ncols=3, handlelength=3)
    return Plot(figure, cells, [seeds_note(cells), "The means are geometric."])


def _geometric_means(metrics: pd.DataFrame) -> pd.DataFrame:
    """The cells of `metrics`, with geometric means and their intervals.

    Divergences span orders of magnitude, so an interval around their arithmetic mean would reach below zero.
    """
    cells = shared_cells(metrics.drop(columns=["d", "order"]).assign(value=np.log(metrics["value"])), ["dataset"])
    cells["values"] = [np.exp(values).tolist() for values in cells["values"]]
    return cells.assign(**{column: np.exp(cells[column]) for column in ("mean", "low", "high")})
