"""How models are trained and scored on one table. Both the study `tabular` and `gmulab compare` use this."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from pydantic import Field, PositiveFloat, PositiveInt

from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import ModelNames, models_for
from gmulab.data.defaults import TEST_SHARE
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Labels, Name, Task
from gmulab.models.roles import label, role, selection
from gmulab.seeds import derive_seed
from gmulab.strict import StrictModel
from gmulab.studies import runs
from gmulab.studies.study import Comparison
from gmulab.training.settings import Training

METRICS = ("balanced_accuracy", "accuracy")
Share = Annotated[float, Field(gt=0, le=1)]


class Boosting(StrictModel):
    """XGBoost's settings, which like the networks' are the same for every table."""

    trees: PositiveInt = 300
    learning_rate: PositiveFloat = 0.1
    max_depth: PositiveInt = 6
    subsample: Share = 0.8
    colsample_bytree: Share = 0.8

    def cost(self, table: TableSource) -> Cost:
        # Beyond two classes, each round grows a tree for every class.
        trees = self.trees * (table.classes if table.classes > 2 else 1)
        rows = training_rows(table)
        seconds = 0.1 + trees * (3e-4 + rows * (table.width + 20) / 3e8)
        return Cost(seconds, memory_mb=2000 + rows * (table.width + 2 * table.classes) // 50_000)

    def task(self, function: str, name: Name, table: TableSource, data: Task, **options: Any) -> Task:
        """The task in which `function` fits XGBoost to the split `data`, given these settings and `options`."""
        fitting = call(function, **self.model_dump(), seed=_paired_seed(name), **options)
        return Task("measure", name, fitting, {"data": data}, cost=self.cost(table))


class Workloads(NamedTuple):
    """The size of one pass over a table's training rows, and of one over its test rows."""

    train: runs.Workload
    test: runs.Workload


class Recipe(StrictModel):
    """docs/tabular.md describes each key."""

    models: Annotated[ModelNames, models_for("tables")]
    width: int | None = Field(default=None, ge=4, multiple_of=4)
    training: Training
    max_steps: PositiveInt | None = None
    xgboost: Boosting | None = Boosting()

    @property
    def all_models(self) -> list[str]:
        return [*(["xgboost"] if self.xgboost else []), *self.models]

    @property
    def challengers(self) -> list[str]:
        return [model for model in self.models if role(model) != "baseline"]

    @property
    def baselines(self) -> list[str]:
        return [model for model in reversed(self.all_models) if role(model) == "baseline"]

    def training_on(self, table: TableSource) -> Training:
        """`training`, cut to about `max_steps` steps."""
        steps = math.ceil(training_rows(table) / self.training.batch_size)
        most = math.ceil(self.max_steps / steps) if self.max_steps else math.inf
        return self.training if most >= self.training.epochs else with_epochs(self.training, int(most))

    def workloads(self, table: TableSource) -> Workloads:
        width = self.width or 512
        row_bytes = 4 * table.width
        multiply_adds = width * (4 * width + 3 * table.width + table.classes)
        rows = training_rows(table)
        return Workloads(
            train=runs.Workload(rows, row_bytes, multiply_adds),
            test=runs.Workload(table.rows - rows, row_bytes, multiply_adds),
        )

    def network_task(self, name: Name, table: TableSource, data: Task) -> Task:
        """The task that trains the network `name.model` on the split `data`."""
        network = runs.network(name.model, self.width)
        training = self.training_on(table)
        workload = self.workloads(table).train
        return runs.train(name, data, network, training, _paired_seed(name), workload, selection=selection(name.model))

    def measurements(self, dataset: str, table: TableSource, data: Task, seed: int) -> Iterator[Task]:
        """Every model's scores on the split `data`."""
        testing = self.workloads(table).test
        for model in self.models:
            run = self.network_task(Name("tabular", dataset, model, seed), table, data)
            labels: Labels = {"dataset": dataset, "seed": seed, "model": model}
            yield runs.evaluate(run, data, labels, testing, splits={"": "test"}, metrics=METRICS, parameters=True)
        if self.xgboost:
            name = Name("tabular", dataset, "xgboost", seed)
            boosting = self.xgboost.task("gmulab.studies.tables.boosting:boost", name, table, data)
            yield replace(boosting, labels={"dataset": dataset, "seed": seed, "model": "xgboost"})


def across_datasets(pairs: Iterable[tuple[str, str]]) -> list[Comparison]:
    """A test of the first model of each pair against the second, on their balanced accuracies."""
    return [
        Comparison(f"{label(a)} against {label(b)}", a, b, "balanced_accuracy", across=("dataset",)) for a, b in pairs
    ]


def _paired_seed(name: Name) -> int:
    """The seed for one dataset and repetition. It ignores the model, so that all models see the same batches."""
    return derive_seed(name.dataset, name.seed or 0)


def training_rows(table: TableSource) -> int:
    return table.rows - math.ceil(TEST_SHARE * table.rows)


def epochs_text(training: Training) -> str:
    return "1 epoch" if training.epochs == 1 else f"{training.epochs} epochs"


def with_epochs(training: Training, epochs: int) -> Training:
    """`training` with its schedule stretched or squeezed to `epochs`."""
    ratio = epochs / training.epochs
    milestones = tuple(math.ceil(ratio * epoch) for epoch in training.milestones)
    update = {"epochs": epochs, "half_life": max(1.0, ratio * training.half_life), "milestones": milestones}
    return training.model_copy(update=update)
