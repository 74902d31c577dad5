"""How figures show seeds: models are compared on the seeds that they share, and a few seeds are shown one by one."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gmulab.report.content import NotRun
from gmulab.report.seeds import on_shared_seeds
from gmulab.stats.intervals import mean_interval
from gmulab.stats.summaries import FEWEST_FOR_AN_INTERVAL

# Matplotlib draws filled shapes at 1, and lines at 2.
_UNDER_LINES = 1.9


def on_panel_seeds(metrics: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Keep only the seeds that every cell in a panel has. A panel is a set of rows that agree in the columns `keys`."""
    numbered = metrics.assign(cell=metrics.groupby(_cell_keys(metrics), dropna=False).ngroup())
    return on_shared_seeds(numbered, keys, among="cell").drop(columns="cell")


def shared_cells(metrics: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """One row for each cell, using only the seeds that all the cells of its panel have.

    A cell is a set of rows that differ only in seed and value, and a panel is a set of rows that agree in the columns
    `keys`. Besides `mean`, `low`, `high` and `n`, each row lists its `seeds` and their `values`, and counts the seeds
    that were `left_out`. Raises NotRun if no cell remains.
    """
    metrics = metrics.reset_index(drop=True)
    names = _cell_keys(metrics)
    marked = metrics.assign(shared=metrics.index.isin(on_panel_seeds(metrics, keys).index))
    rows = []
    for key, runs in marked.groupby(names, dropna=False, sort=False):
        kept = runs[runs["shared"]].sort_values("seed")
        if len(kept):
            rows.append({**dict(zip(names, key, strict=True)), **_cell(kept), "left_out": len(runs) - len(kept)})
    if not rows:
        raise NotRun
    return pd.DataFrame(rows)


def curve(axes: Axes, cells: pd.DataFrame, x: str, shade: float = 0.15, **style: Any) -> None:
    """Join the means of `cells` along their column `x`, with a band for the intervals or a dot for each seed."""
    ordered = cells.sort_values(x)
    (line,) = axes.plot(ordered[x], ordered["mean"], **style)
    enough = ordered["n"] >= FEWEST_FOR_AN_INTERVAL
    if shade and enough.any():
        colour = line.get_color()
        axes.fill_between(ordered[x], ordered["low"], ordered["high"], enough, color=colour, alpha=shade, linewidth=0)
    _seed_dots(axes, ordered, ordered[x], line.get_color(), horizontal=False)


def means(
    axes: Axes, cells: pd.DataFrame, places: ArrayLike, *, horizontal: bool = False, shade: float = 1.0, **style: Any
) -> None:
    """Mark the means of `cells` at `places`, each with its `spread`."""
    points = (cells["mean"], places) if horizontal else (places, cells["mean"])
    (line,) = axes.plot(*points, **style)
    spread(axes, cells, places, line.get_color(), horizontal=horizontal, shade=shade)


def spread(
    axes: Axes, cells: pd.DataFrame, places: ArrayLike, colour: Any, *, horizontal: bool = False, shade: float = 1.0
) -> None:
    """At each of `places`, a bar from the cell's `low` to its `high`, or a dot for each seed if it has too few."""
    enough = (cells["n"] >= FEWEST_FOR_AN_INTERVAL).to_numpy()
    if enough.any():
        draw_bars = axes.hlines if horizontal else axes.vlines
        ends = (cells["low"][enough], cells["high"][enough])
        draw_bars(np.asarray(places)[enough], *ends, color=colour, alpha=shade, linewidth=0.8, zorder=_UNDER_LINES)
    _seed_dots(axes, cells, places, colour, horizontal=horizontal)


def seeds_used(cells: pd.DataFrame, panels: Iterable[str] | None = None) -> str:
    """A phrase such as "3 seeds (10 to 12)".

    `panels` gives the name of each cell's panel. If the panels have different seeds, the phrase says which has which.
    """
    seeds = [tuple(each) for each in cells["seeds"]]
    if panels is None or len(set(seeds)) == 1:
        return " or ".join(map(_counted, dict.fromkeys(seeds)))
    names: dict[tuple[int, ...], list[str]] = {}
    for each, panel in dict.fromkeys(zip(seeds, panels, strict=True)):
        names.setdefault(each, []).append(panel)
    return ", and ".join(f"{_counted(each)} for {_listed(own)}" for each, own in names.items())


def seeds_note(cells: pd.DataFrame, panels: Iterable[str] | None = None) -> str:
    """The sentences that say which seeds `cells` have, and how they are shown. `panels` goes to `seeds_used`."""
    used = seeds_used(cells, panels)
    most = cells["n"].max()
    if most == 1:
        sentences = [f"There is {used}, and so no interval."]
    elif most < FEWEST_FOR_AN_INTERVAL:
        sentences = [f"Means over {used}."]
    else:
        sentences = [f"Means over {used}, with 95% Student intervals."]
    if _dotted(cells).any():
        sentences.append("Two seeds are too few for an interval, so small dots show both.")
    if cells["left_out"].any():
        sentences.append("Seeds that only some of the models have are left out.")
    return " ".join(sentences)


def _cell_keys(metrics: pd.DataFrame) -> list[str]:
    return [name for name in metrics.columns if name not in ("seed", "value")]


def _cell(runs: pd.DataFrame) -> dict[str, Any]:
    interval = mean_interval(runs["value"])
    enough = interval.n >= FEWEST_FOR_AN_INTERVAL
    return {
        "mean": interval.mean,
        "low": interval.low if enough else math.nan,
        "high": interval.high if enough else math.nan,
        "n": interval.n,
        "seeds": [int(seed) for seed in runs["seed"]],
        # A figure's CSV file stores this list as text. We round it, because the last digits would differ from machine
        # to machine.
        "values": [float(f"{value:.6g}") for value in runs["value"]],
    }


def _dotted(cells: pd.DataFrame) -> pd.Series:
    """Which cells have a dot for each seed. A lone seed needs none, since it is the mean."""
    return cells["n"].between(2, FEWEST_FOR_AN_INTERVAL - 1)


def _seed_dots(axes: Axes, cells: pd.DataFrame, places: ArrayLike, colour: Any, *, horizontal: bool) -> None:
    dots = cells.assign(place=np.asarray(places))[_dotted(cells)].explode("values")
    if len(dots):
        values = dots["values"].astype(float)
        points = (values, dots["place"]) if horizontal else (dots["place"], values)
        axes.scatter(*points, s=5, color=colour, alpha=0.7, linewidths=0, zorder=_UNDER_LINES)


def _counted(seeds: Sequence[int]) -> str:
    if len(seeds) == 1:
        return f"one seed ({seeds[0]})"
    unbroken = len(seeds) > 2 and seeds[-1] - seeds[0] == len(seeds) - 1
    which = f"{seeds[0]} to {seeds[-1]}" if unbroken else _listed(map(str, seeds))
    return f"{len(seeds)} seeds ({which})"


def _listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
