"""The table of needed sizes."""

import math
from collections.abc import Sequence

import pandas as pd

from gmulab.report.content import Results, Table
from gmulab.report.grids import count_range
from gmulab.report.seeds import on_shared_seeds
from gmulab.studies.subspaces.bridge.needed import METHODS, PROBLEM, accuracies, needed
from gmulab.studies.subspaces.drawing import dataset_title


def needed_table(results: Results, subspace_targets: Sequence[float], image_targets: Sequence[float]) -> Table:
    everything = accuracies(results)
    scores = on_shared_seeds(everything, PROBLEM)
    synthetic = scores["dataset"] == "subspaces"
    panels = {}
    found = []
    for title, rows, targets in (("Subspaces", synthetic, subspace_targets), ("Images", ~synthetic, image_targets)):
        if rows.any():
            cells = pd.concat([needed(scores[rows], target) for target in targets])
            panels[title] = _panel(cells)
            found.append(cells)
    data = pd.concat(found)
    notes = [f"Methods are compared only on the seeds that they share, of which there are {count_range(data['n'])}."]
    if len(scores) < len(everything):
        notes.append("Some have more, which metrics.csv holds.")
    return Table(panels, data, notes)


def _panel(cells: pd.DataFrame) -> pd.DataFrame:
    """One panel of the table. `cells` are either all from synthetic subspaces or all from images."""
    synthetic = (cells["dataset"] == "subspaces").all()
    text: dict[tuple[str, ...], dict[str, list[str]]] = {}
    for cell in cells.itertuples():
        problem = [dataset_title(cell.dataset)]
        if synthetic:
            problem = [f"{number:g}" for number in (cell.rank, cell.classes, cell.noise)]
        size = f"{cell.median:,.0f}" if math.isfinite(cell.median) else f">{cell.largest_tried:,.0f}"
        text.setdefault((f"{100 * cell.target:g}%", *problem), {}).setdefault(METHODS[cell.model], []).append(size)
    panel = pd.DataFrame.from_dict(text, orient="index")[list(METHODS.values())]
    names = ["Rank", "Classes", "Noise"] if synthetic else ["Dataset"]
    return panel.map(" / ".join).rename_axis(["Target", *names])
