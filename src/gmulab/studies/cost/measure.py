"""The cost study's tasks."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch

from gmulab.data.context import Context
from gmulab.models.entries import Specification
from gmulab.references import resolve
from gmulab.training.batches import choose_device, place
from gmulab.training.timing import hardware, inference, interleave


def _build(model: Specification, input_shape: Sequence[int], classes: int) -> torch.nn.Module:
    return resolve(model["builder"])(tuple(input_shape), classes, **model["options"])


def inference_times(
    context: Context, networks: Sequence[tuple[str, Specification]], batch: Sequence[int], classes: int, rounds: int
) -> list[dict[str, Any]]:
    """Time each untrained network on random inputs of the shape `batch`.

    Each network gets its median time per sample. All but the first also get the median and quartiles, over the rounds,
    of their time divided by the first network's.
    """
    device = choose_device(context.device)
    torch.manual_seed(0)
    x = torch.rand(tuple(batch), device=device)
    steps = {label: inference(place(_build(model, batch[1:], classes), device), x) for label, model in networks}
    seconds = interleave(steps, device, rounds)
    baseline = networks[0][0]
    rows = []
    for label, times in seconds.items():
        values = {"ms_per_sample": 1000 * np.median(times) / len(x)}
        if label != baseline:
            quartiles = np.percentile(np.divide(times, seconds[baseline]), [25, 50, 75])
            values |= dict(zip(("time_ratio_q1", "time_ratio", "time_ratio_q3"), quartiles, strict=True))
        common = {"model": label, "batch": len(x), "rounds": rounds, "hardware": hardware(device)}
        rows += [{**common, "metric": metric, "value": value} for metric, value in values.items()]
    return rows


def parameter_counts(context: Context, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The size of each network in `rows`, which come from `networks.counted`, and its change from the baseline."""

    def count(model: Specification, input_shape: Sequence[int], classes: int) -> int:
        with torch.device("meta"):
            return sum(weight.numel() for weight in _build(model, input_shape, classes).parameters())

    results = []
    for row in rows:
        means = {label: fmean(count(model, *size) for size in row["sizes"]) for label, model in row["networks"].items()}
        for label, mean in means.items():
            values = {"params_millions": mean / 1e6}
            if label != "baseline":
                values["params_change_percent"] = 100 * (mean / means["baseline"] - 1)
            common = {"dataset": row["dataset"], "setting": row["setting"], "model": label}
            results += [{**common, "metric": metric, "value": value} for metric, value in values.items()]
    return results
