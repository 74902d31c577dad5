"""The figure of the two places where the proof depends on the angles between the subspaces."""

import pandas as pd
from matplotlib.axes import Axes

from gmulab.report.content import Plot, Results, select
from gmulab.report.marks import seeds_note, shared_cells, spread
from gmulab.report.style import COLOURS, mark_not_run, panels

PROMISED = 0.95


def proof_figure(results: Results) -> Plot:
    metrics = results.metrics()
    lemmas = select(metrics, experiment="lemmas", metric=["smallest", "largest", "gamma1", "gamma2"])
    angles = metrics[(metrics["experiment"] == "angles") & (metrics["metric"] == "succeeds")]
    cells = shared_cells(pd.concat([lemmas, angles]), ["experiment"])
    figure, axes = panels(2, 1, size=(4.6, 1.9))
    _eigenvalues(axes[0, 0], select(cells, experiment="lemmas"))
    _successes(axes[1, 0], cells[cells["experiment"] == "angles"])
    figure.legend(loc="outside lower center", ncols=2)
    return Plot(figure, cells, [seeds_note(cells)])


def _eigenvalues(axes: Axes, cells: pd.DataFrame) -> None:
    values = cells.pivot_table(index="setting", columns="metric", values="mean", sort=False)
    allowed = values["gamma2"] - values["gamma1"]
    axes.barh(values.index, allowed, left=values["gamma1"], height=0.6, color="0.87", label="Lemma B.4's range")
    axes.hlines(values.index, values["smallest"], values["largest"], color=COLOURS[0])
    axes.plot(values["smallest"], values.index, "o", color=COLOURS[0], label="Smallest and largest eigenvalue")
    axes.plot(values["largest"], values.index, "o", color=COLOURS[0])
    axes.use_sticky_edges = False
    axes.invert_yaxis()
    axes.set(title="Lemma B.3 needs the two dots to meet", xlabel="Eigenvalue", ylabel="Angles")


def _successes(axes: Axes, cells: pd.DataFrame) -> None:
    axes.set(title="The proof's classifier, at the theorem's width", xlabel="Share of successes", ylabel="Angles")
    if cells.empty:
        mark_not_run(axes)
        return
    axes.barh(cells["setting"], cells["mean"], height=0.6, color=COLOURS[5])
    spread(axes, cells, range(len(cells)), "black", horizontal=True)
    axes.axvline(PROMISED, color=COLOURS[1], linestyle="--", label=f"The promised {PROMISED:.0%}")
    axes.invert_yaxis()
    axes.set_xlim(0, 1.02)
