"""The task that scores a stored run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gmulab.data.context import Context
from gmulab.storage import read_document
from gmulab.training.batches import choose_device
from gmulab.training.metrics import score
from gmulab.training.scoring import as_predictions, predict
from gmulab.training.settings import Selection
from gmulab.training.store import SELECTIONS, load_model, weights_file


def evaluate(
    context: Context, *, splits: Mapping[str, str], metrics: Sequence[str], selection: Selection, parameters: bool
) -> list[dict[str, Any]]:
    """Score the input "run" on the input "data". `splits` maps each setting's name to its split.

    A selection rule says which epoch's weights are scored. Each metric is reported as METRIC_last_epoch and
    METRIC_lowest_loss, and also under its plain name for the rule `selection`. With `parameters`, the model's size is a
    metric too.
    """
    data = context.dataset()
    run = context.inputs["run"]
    device = choose_device(context.device)
    predictions: dict[Path, dict[str, np.ndarray]] = {}
    rows = []
    for rule in SELECTIONS:
        file = weights_file(run, rule)
        if file not in predictions:
            model = load_model(run, rule, device)
            predictions[file] = {
                name: as_predictions(predict(model, data.splits[name].x, device), data.regression)
                for name in splits.values()
            }
        for setting, name in splits.items():
            for metric in metrics:
                row = {"setting": setting, "value": score(metric, data.splits[name].y, predictions[file][name])}
                rows.append({**row, "metric": f"{metric}_{rule}", "selection": rule})
                if rule == selection:
                    rows.append({**row, "metric": metric, "selection": rule})
    if parameters:
        count = read_document(run / "record.json")["notes"]["parameters"]
        rows += [{"setting": setting, "metric": "parameters", "value": count} for setting in splits]
    return rows
