"""The picture of what each arm's first layer makes of one image."""

from collections import defaultdict
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gmulab.report.content import NotRun, Plot, Results
from gmulab.report.labels import heading
from gmulab.report.style import PAGE_WIDTH, plain
from gmulab.storage import read_document
from gmulab.studies.images.arms import Labels
from gmulab.studies.images.vision.pictures import blank_grid, show_image, show_response


def responses(results: Results, labels: Labels) -> Plot:
    names = dict(labels)
    seen: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, folder in results.inputs.items():
        arm, dataset = key.split(" ", 1)
        seen[dataset][arm] = read_document(Path(folder, "first_layer.json"))
    if not seen:
        raise NotRun
    inches = [0.6 + 0.52 * (1 + len(arms)) for arms in seen.values()]
    figure = Figure(figsize=(PAGE_WIDTH, sum(inches)))
    parts = figure.subfigures(len(seen), squeeze=False, height_ratios=inches)[:, 0]
    rows = []
    for part, (dataset, arms) in zip(parts, seen.items(), strict=True):
        part.suptitle(plain(heading(dataset)), fontsize=9)
        first = next(iter(arms.values()))
        # A layer has three units to show, unless the network is narrower than that.
        outputs = {arm: np.array(look["responses"]["run"]) for arm, look in arms.items()}
        units = next(iter(outputs.values())).shape[1]
        grid = blank_grid(part, 1 + len(arms), units * len(first["settings"]))
        for axes, setting, image in zip(grid[0, units // 2 :: units], first["settings"], first["images"], strict=True):
            show_image(axes, np.array(image, np.uint8))
            axes.set_title(setting.replace("_", "\n"), fontsize=8)
        for row, (arm, maps) in zip(grid[1:], outputs.items(), strict=True):
            label = plain(fill(names[arm], 18))
            row[0].text(-0.15, 0.5, label, transform=row[0].transAxes, ha="right", va="center", fontsize=8)
            for axes, output in zip(row, maps.reshape(-1, *maps.shape[2:]), strict=True):
                show_response(axes, output)
            changes = np.sqrt(((maps - maps[0]) ** 2).mean(axis=(1, 2, 3)))
            rows += [(dataset, arm, *pair) for pair in zip(first["settings"], changes, strict=True)]
    return Plot(figure, pd.DataFrame(rows, columns=["dataset", "model", "setting", "rms_change_from_clean"]))
