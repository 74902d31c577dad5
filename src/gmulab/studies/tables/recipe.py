"""How models are trained and scored on one table. The paper's study and `gmulab compare` are both planned with it."""

import math
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import ModelNames, models_for
from gmulab.data.defaults import TEST_SHARE
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.models.roles import role, selection
from gmulab.seeds import derive_seed
from gmulab.strict import StrictModel
from gmulab.studies import runs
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
        trees, rows = self.trees * (table.classes if table.classes > 2 else 1), training_rows(table)
        seconds = 0.1 + trees * (3e-4 + rows * (table.width + 20) / 3e8)
        return Cost(seconds, memory_mb=2000 + rows * (table.width + 2 * table.classes) // 50_000)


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

    def workloads(self, table: TableSource) -> tuple[runs.Workload, runs.Workload]:
        """The size of one pass over the training rows, and of one over the test rows."""
        rows, width = training_rows(table), self.width or 512
        size = 4 * table.width, width * (4 * width + 3 * table.width + table.classes)
        return runs.Workload(rows, *size), runs.Workload(table.rows - rows, *size)

    def measurements(self, dataset: str, table: TableSource, data: Task, seed: int) -> Iterator[Task]:
        """Every model's scores on the split `data`."""
        training, paired, (fitting, testing) = (
            self.training_on(table),
            derive_seed(dataset, seed),
            self.workloads(table),
        )
        labels: dict[str, str | int] = {"dataset": dataset, "seed": seed}
        for model in self.models:
            name, network = Name("tabular", dataset, model, seed), runs.network(model, self.width)
            run = runs.train(name, data, network, training, paired, fitting, selection=selection(model))
            own = {**labels, "model": model}
            yield runs.evaluate(run, data, own, testing, splits={"": "test"}, metrics=METRICS, parameters=True)
        if self.xgboost:
            yield Task(
                "measure",
                Name("tabular", dataset, "xgboost", seed),
                call(f"{__package__}.boosting:boost", **self.xgboost.model_dump(), seed=paired),
                {"data": data},
                labels={**labels, "model": "xgboost"},
                cost=self.xgboost.cost(table),
            )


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
