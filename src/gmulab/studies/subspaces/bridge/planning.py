"""The tasks that try each kind of layer on each problem."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gmulab.config.datasets.images import ImageSource
from gmulab.engine.references import hook
from gmulab.engine.task import Cost, Task
from gmulab.models import specification
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.study import Catalog
from gmulab.studies.subspaces.bridge.settings import Problems, Settings
from gmulab.studies.subspaces.planning import (
    pack_name,
    probe_cost,
    sample,
    training_pack,
)

_HERE = "gmulab.studies.subspaces.bridge"


@dataclass(frozen=True)
class _Problem:
    """One dataset, drawn once for each seed. `rows`, `classes` and `dimension` only size its jobs."""

    name: str
    dataset: str
    coordinates: dict[str, Any]
    draws: list[Task]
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
    subspaces, images, seeds = settings.subspaces, settings.images, range(settings.seeds)
    for union in subspaces.union.varied(**subspaces.sweeps()):
        draws, orders = [union.data(seed, unit_norm=True) for seed in seeds], tuple(range(1, union.rank + 1))
        sizes = union.rows, union.classes, union.dimension
        yield _Problem(union.name, "subspaces", union.coordinates, draws, *sizes, union.rank, orders, (), subspaces)
    for name in images.datasets:
        draws = [sample(catalog.dataset(name), images.per_class, seed, unit_norm=True) for seed in seeds]
        gmus = images.order, images.svd_orders, images.initialised_widths
        source = catalog.source(name, ImageSource)  # type: ignore[type-abstract]
        pixels = math.prod(source.shape)
        yield _Problem(name, name, {}, draws, 10 * images.per_class, 10, pixels, *gmus, images)


def _untrained(problem: _Problem) -> Iterator[Task]:
    widths, ridges = problem.tried.random_widths, problem.tried.ridges
    probed, cost = {"widths": widths, "ridges": ridges}, probe_cost(problem.rows, problem.classes, widths, len(ridges))
    for seed, data in enumerate(problem.draws):
        methods: dict[str, tuple[str, dict[str, Any], Cost]] = {
            "random_relu": ("random_layer", {**probed, "seed": seed, "activation": "relu"}, cost),
            "random_quadratic": ("random_layer", {**probed, "seed": seed, "activation": "quadratic"}, cost),
            "frozen_gmu": ("frozen_gmus", {**probed, "seed": seed, "order": problem.order}, cost),
            "svd_gmu": ("class_subspaces", {"orders": problem.svd_orders}, Cost(2)),
        }
        for model, (function, params, own_cost) in methods.items():
            yield Task(
                "measure",
                f"bridge/{problem.name}/{model}/seed{seed}",
                f"{_HERE}.measure:{function}",
                {**params, "coordinates": problem.coordinates},
                {"data": data},
                labels={"dataset": problem.dataset, "model": model, "seed": seed},
                cost=own_cost,
                pack=pack_name("bridge", f"{problem.name}/{model}", len(problem.draws) * own_cost.cpu_seconds),
            )


def _trained(problem: _Problem) -> Iterator[Task]:
    training, widths = problem.tried.training, problem.tried.trained_widths
    starts = [("trained_gmu", width) for width in widths]
    starts += [("svd_trained_gmu", width) for width in problem.initialised_widths]
    for seed, data in enumerate(problem.draws):
        for model, width in starts:
            name = f"bridge/{problem.name}/{model}/width{width}/seed{seed}"
            network = specification("subspace_gmu", width=width, order=problem.order)
            hooks = {"initialise": hook(f"{_HERE}.hooks:from_class_svd")} if model == "svd_trained_gmu" else {}
            if width in problem.initialised_widths:
                hooks["observe"] = hook(f"{_HERE}.hooks:watch_test_accuracy")
            workload = runs.Workload(problem.rows, 4 * problem.dimension, 2 * width * problem.order * problem.dimension)
            pack = training_pack(f"bridge/{problem.name}", problem.rows * training.epochs * len(problem.draws) / 5000)
            run = runs.train(
                name, data, network, training, derive_seed("bridge", seed), workload, hooks=hooks, pack=pack
            )
            yield Task(
                "measure",
                name,
                f"{_HERE}.measure:trained_gmus",
                {"coordinates": problem.coordinates},
                {"run": run, "data": data},
                labels={"dataset": problem.dataset, "model": model, "seed": seed},
                cost=Cost(0.3),
                pack="bridge",
            )
