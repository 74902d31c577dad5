"""The tasks that try each kind of layer on each problem."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gmulab.config.datasets.images import ImageSource
from gmulab.engine.calls import call, hook
from gmulab.engine.task import Cost, Labels, Name, Task
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.study import Catalog
from gmulab.studies.subspaces.bridge.settings import Problems, Settings
from gmulab.studies.subspaces.planning import probe_cost, sampled


@dataclass(frozen=True)
class _Problem:
    """One dataset, drawn once for each seed. `rows`, `classes` and `dimension` serve only to estimate tasks' costs."""

    name: str
    dataset: str
    coordinates: dict[str, Any]
    draws: dict[int, Task]
    rows: int
    classes: int
    dimension: int
    order: int
    svd_orders: tuple[int, ...]
    initialised_widths: tuple[int, ...]
    tried: Problems


def measurements(settings: Settings, catalog: Catalog) -> list[Task]:
    return [task for problem in _problems(settings, catalog) for task in (*_untrained(problem), *_trained(problem))]


def _problems(settings: Settings, catalog: Catalog) -> Iterator[_Problem]:
    subspaces = settings.subspaces
    images = settings.images
    seeds = settings.seed_list
    for union in subspaces.union.varied(**subspaces.sweeps()):
        draws = {seed: union.data(seed, unit_norm=True) for seed in seeds}
        orders = tuple(range(1, union.rank + 1))
        sizes = union.rows, union.classes, union.dimension
        yield _Problem(union.name, "subspaces", union.coordinates, draws, *sizes, union.rank, orders, (), subspaces)
    for name in images.datasets:
        draws = {seed: sampled(catalog.dataset(name), images.per_class, seed, unit_norm=True) for seed in seeds}
        gmus = images.order, images.svd_orders, images.initialised_widths
        source = catalog.source(name, ImageSource)  # type: ignore[type-abstract]
        pixels = math.prod(source.shape)
        yield _Problem(name, name, {}, draws, 10 * images.per_class, 10, pixels, *gmus, images)


def _untrained(problem: _Problem) -> Iterator[Task]:
    widths = problem.tried.random_widths
    ridges = problem.tried.ridges
    where = problem.coordinates
    probing = probe_cost(problem.rows, problem.classes, widths, len(ridges))
    for seed, data in problem.draws.items():
        probed: dict[str, Any] = {"widths": widths, "ridges": ridges, "seed": seed, "coordinates": where}
        methods = {
            "random_relu": (
                call(f"{__package__}.measure:random_layer", activation="relu", **probed),
                probing,
            ),
            "random_quadratic": (
                call(f"{__package__}.measure:random_layer", activation="quadratic", **probed),
                probing,
            ),
            "frozen_gmu": (
                call(f"{__package__}.measure:frozen_gmus", order=problem.order, **probed),
                probing,
            ),
            "svd_gmu": (
                call(
                    f"{__package__}.measure:class_subspaces",
                    orders=problem.svd_orders,
                    coordinates=where,
                ),
                Cost(0.5),
            ),
        }
        for model, (method, cost) in methods.items():
            labels: Labels = {"dataset": problem.dataset, "model": model, "seed": seed}
            yield Task("measure", Name("bridge", problem.name, model, seed), method, {"data": data}, labels, cost)


def _trained(problem: _Problem) -> Iterator[Task]:
    training = problem.tried.training
    scoring = call(f"{__package__}.measure:trained_gmus", coordinates=problem.coordinates)
    starts = [("trained_gmu", width) for width in problem.tried.trained_widths]
    starts += [("svd_trained_gmu", width) for width in problem.initialised_widths]
    for seed, data in problem.draws.items():
        for model, width in starts:
            name = Name("bridge", problem.name, f"{model}_width={width}", seed)
            network = runs.network("subspace_gmu", width, order=problem.order)
            hooks = {"initialise": hook(f"{__package__}.hooks:from_class_svd")} if model == "svd_trained_gmu" else {}
            if width in problem.initialised_widths:
                hooks["observe"] = hook(f"{__package__}.hooks:watch_test_accuracy")
            workload = runs.Workload(problem.rows, 4 * problem.dimension, 2 * width * problem.order * problem.dimension)
            run = runs.train(name, data, network, training, derive_seed("bridge", seed), workload, hooks=hooks)
            labels: Labels = {"dataset": problem.dataset, "model": model, "seed": seed}
            yield Task("measure", name, scoring, {"run": run, "data": data}, labels, Cost(0.3))
