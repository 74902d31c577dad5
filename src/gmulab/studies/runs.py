"""The two tasks that most studies are made of: training a network, and evaluating it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

from gmulab.engine.calls import Call, call, checked, signature_of
from gmulab.engine.modules import locate
from gmulab.engine.task import Cost, Labels, Name, Task
from gmulab.errors import GmulabError, did_you_mean
from gmulab.models.catalogue import BACKBONES, shipped, specification
from gmulab.models.entries import Specification
from gmulab.references import is_ours
from gmulab.training.settings import Selection, Training

_CONVOLUTION_OPTIONS = {"stride", "bias", "dilation", "groups", "padding_mode"}
HOOKS = ("initialise", "augment", "loss", "observe")
# Each pair is (multiply-adds per second, seconds of overhead per step), and is used only to estimate how long a task
# takes. The GPU's pair is fitted to the times of whole steps on an H100, which docs/performance.md lists.
# `gmulab.engine.estimates` corrects the estimates for both devices from the times of finished runs.
_CPU_CORE = (2.5e10, 1e-3)
_GPU = (4.5e13, 4e-4)


@dataclass(frozen=True)
class Workload:
    """The rough size of one pass over the data: the number of rows, and the bytes and multiply-adds for each row."""

    rows: int
    row_bytes: int
    multiply_adds: float

    def cost(self, passes: float, batch_size: int) -> Cost:
        """The cost of `passes` forward passes over the data. An epoch of training counts as three passes."""
        work = passes * self.rows * self.multiply_adds
        steps = passes * math.ceil(self.rows / batch_size) / 3
        cpu, gpu = (0.1 + work / speed + steps * overhead for speed, overhead in (_CPU_CORE, _GPU))
        # Memory holds the libraries, two copies of the data, and about one byte of activations for every twenty
        # multiply-adds.
        megabytes = 3000 + (2 * self.rows * self.row_bytes + batch_size * self.multiply_adds / 20) / 1e6
        return Cost(cpu, gpu, math.ceil(megabytes))


def network(model: str, width: int | None = None, **options: Any) -> Specification:
    """The specification of the catalogue's `model` with `options`, which are checked against its builder.

    `width` is ignored if the builder has no such parameter.
    """
    if width and not has_fixed_size(model):
        options["width"] = width
    chosen = specification(model, **options)
    # A user's own builder is not checked here. `gmulab.studies.trials` runs it later, if some task needs it.
    if is_ours(chosen["builder"]):
        try:
            _check_options(chosen)
        except GmulabError as error:
            raise GmulabError(f'the model "{model}": {error}') from None
    return chosen


def has_fixed_size(model: str) -> bool:
    builder = specification(model)["builder"]
    # The builder's module may be missing, because recorded results can be drawn without the code that made them.
    return locate(builder.partition(":")[0]) is not None and "width" not in signature_of(builder).names


def _check_options(model: Specification) -> None:
    checked(model["builder"], model["options"], given=2)
    backbones = {shipped().models[name].builder for name in BACKBONES}
    if model["builder"] not in backbones and "unit" not in model["options"]:
        return
    # The builder passes any option that is not among its own parameters on to its first layer.
    taken = signature_of(model["builder"]).names | {"unit"}
    passed_on = {key: value for key, value in model["options"].items() if key not in taken}
    if "padding" in passed_on:
        raise GmulabError('the network sets "padding" itself. To change it, declare a layer that has it as an option')
    unit = model["options"].get("unit")
    if unit is None:
        for name in passed_on.keys() - _CONVOLUTION_OPTIONS:
            raise GmulabError(
                f'its convolution has no option "{name}"{did_you_mean(name, taken | _CONVOLUTION_OPTIONS)}'
            )
    elif is_ours(unit["class"]):
        checked(unit["class"], unit["options"] | passed_on, given=3)


def train(
    name: Name,
    data: Task,
    model: Specification,
    training: Training,
    seed: int,
    workload: Workload,
    *,
    selection: Selection = "last_epoch",
    hooks: Mapping[str, Call] | None = None,
) -> Task:
    """Train `model` on `data`. Runs that share `seed` see the same batches. `selection` picks what is reported."""
    epochs = training.epochs * (len(training.search) or 1)
    if training.search and training.search_epochs:
        epochs = training.epochs + training.search_epochs * len(training.search)
    for unknown in set(hooks or ()) - set(HOOKS):
        raise GmulabError(f'the trainer has no hook "{unknown}"{did_you_mean(unknown, HOOKS)}')
    fitting = call(
        "gmulab.training.train:train", model=model, training=_as_json(training), seed=seed, hooks=hooks or {}
    )
    cost = workload.cost(3 * epochs, training.batch_size)
    return Task("train", name, fitting, {"data": data}, {"selection": selection}, cost)


def evaluate(
    run: Task,
    data: Task,
    labels: Labels,
    workload: Workload,
    *,
    splits: Mapping[str, str],
    metrics: Sequence[str] = ("accuracy",),
    parameters: bool = False,
) -> Task:
    """Score `run` on `data`, where `splits` maps each setting to a split."""
    selection = cast(Selection, run.labels["selection"])
    scoring = call(
        "gmulab.training.evaluate:evaluate", splits=splits, metrics=metrics, selection=selection, parameters=parameters
    )
    return Task("evaluate", run.name, scoring, {"run": run, "data": data}, labels, workload.cost(2 * len(splits), 100))


@cache
def _as_json(training: Training) -> dict[str, Any]:
    return training.model_dump(mode="json")
