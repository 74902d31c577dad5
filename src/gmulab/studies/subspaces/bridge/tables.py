"""The table of needed sizes."""

import math
from collections.abc import Sequence

import pandas as pd

from gmulab.report.content import Results, Table
from gmulab.studies.subspaces.bridge.needed import METHODS, accuracies, needed
from gmulab.studies.subspaces.drawing import dataset_title


def needed_table(results: Results, subspace_targets: Sequence[float], image_targets: Sequence[float]) -> Table:
    scores, panels, found = accuracies(results), {}, []
    synthetic = scores["dataset"] == "subspaces"
    for title, rows, targets in (("Subspaces", synthetic, subspace_targets), ("Images", ~synthetic, image_targets)):
        if rows.any():
            found.append(cells := pd.concat([needed(scores[rows], target) for target in targets]))
            panels[title] = _panel(cells)
    return Table(panels, pd.concat(found), [f"{scores['seed'].nunique()} seeds."])


def _panel(cells: pd.DataFrame) -> pd.DataFrame:
    text: dict[str, dict[str, list[str]]] = {}
    for cell in cells.itertuples():
        problem = dataset_title(cell.dataset)
        if cell.dataset == "subspaces":
            problem = f"r = {cell.rank:g}, K = {cell.classes:g}, noise {cell.noise:g}"
        size = f"{cell.median:,.0f}" if math.isfinite(cell.median) else f">{cell.largest_tried:,.0f}"
        text.setdefault(f"{100 * cell.target:g}%: {problem}", {}).setdefault(METHODS[cell.model], []).append(size)
    panel = pd.DataFrame.from_dict(text, orient="index")[list(METHODS.values())]
    return panel.map(" / ".join).rename_axis("Target and data")
