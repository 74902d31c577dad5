"""One trial of a network from the catalogue."""

import inspect
from collections.abc import Callable
from typing import Any

from torch import nn

from gmulab.models.entries import Specification
from gmulab.models.tabular_gmu import ORDERS, gmu_resnet
from gmulab.references import resolve
from gmulab.studies.tables.rivals.search import Predictor, Problem, Trial
from gmulab.studies.tables.rivals.trainer import train_trial


def fit_network(
    problem: Problem, trial: Trial, notes: dict[str, Any], *, model: Specification, width: int
) -> Predictor:
    """Train the catalogue's `model`, at the width that gives it about as many parameters as GMU-S has at `width`.

    A model whose builder has no `width` parameter keeps its own size. The dropout is tuned if the builder has a
    `dropout` parameter that `model` does not set.
    """
    shape = problem.train.input_shape
    builder = resolve(model["builder"])
    takes = inspect.signature(builder).parameters
    options = dict(model["options"])
    if "dropout" in takes and "dropout" not in options:
        options["dropout"] = trial.choice("dropout", 0.2, 0.0, 0.1, 0.4)

    def build(**changes: Any) -> nn.Module:
        return builder(shape, problem.classes, **(options | changes))

    if "width" in takes:
        if trial.first:
            goal = _size(gmu_resnet(shape, problem.classes, width))
            notes["width"] = matched_width(lambda tried: build(width=tried), goal, width)
        options["width"] = notes["width"]
    if trial.first:
        notes["parameters"] = _size(build())
    return train_trial(build, problem, trial, rate=1e-3, standardize=False)


def matched_width(build: Callable[[int], nn.Module], parameters: int, width: int) -> int:
    """The width at which the network from `build` comes closest to having `parameters` parameters.

    The search starts at `width`. It moves in steps of len(ORDERS), because a GMU network's width must be a multiple of
    its number of orders.
    """
    gap = _size(build(width)) - parameters
    step = len(ORDERS) * (-1 if gap > 0 else 1)
    while width + step > 0:
        next_gap = _size(build(width + step)) - parameters
        if abs(next_gap) >= abs(gap):
            break
        width += step
        gap = next_gap
    return width


def _size(model: nn.Module) -> int:
    return sum(parameter.numel() for parameter in model.parameters())
