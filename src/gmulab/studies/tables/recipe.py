"""How models are trained and scored on one table. The paper's study and `gmulab compare` are both planned with it."""

import math
from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import ModelNames, taking
from gmulab.data.defaults import TEST_SHARE
from gmulab.data.strict import StrictModel
from gmulab.engine.task import Cost, Task
from gmulab.models import specification
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.tables.names import is_gmu
from gmulab.training.settings import Training

METRICS = ("balanced_accuracy", "accuracy")
# Runs shorter than these share a job: with all other such runs, or with the other runs on their dataset.
TINY_SECONDS, SHORT_SECONDS = 2, 20
Share = Annotated[float, Field(gt=0, le=1)]


class Boosting(StrictModel):
    """XGBoost's settings, which like the networks' are the same for every table."""

    trees: PositiveInt = 300
    learning_rate: PositiveFloat = 0.1
    max_depth: PositiveInt = 6
    subsample: Share = 0.8
    colsample_bytree: Share = 0.8


class Recipe(StrictModel):
    """docs/tabular.md describes each key."""

    models: Annotated[ModelNames, taking("tables")]
    width: int | None = Field(default=None, ge=4, multiple_of=4)
    training: Training
    max_steps: PositiveInt | None = None
    xgboost: Boosting | None = Boosting()

    @property
    def contestants(self) -> list[str]:
        return [*(["xgboost"] if self.xgboost else []), *self.models]

    @property
    def gmus(self) -> list[str]:
        return [model for model in self.models if is_gmu(model)]

    @property
    def baselines(self) -> list[str]:
        return [model for model in reversed(self.contestants) if not is_gmu(model)]

    def training_on(self, table: TableSource) -> Training:
        """`training`, cut to about `max_steps` steps."""
        steps = math.ceil(training_rows(table) / self.training.batch_size)
        most = math.ceil(self.max_steps / steps) if self.max_steps else math.inf
        return self.training if most >= self.training.epochs else with_epochs(self.training, int(most))

    def measurements(self, dataset: str, table: TableSource, data: Task, seed: int) -> Iterator[Task]:
        """Every model's scores on the split `data`."""
        training, width, folder = self.training_on(table), self.width or 512, f"tabular/{dataset}"
        rows, size = training_rows(table), (4 * table.width, width * (4 * width + 3 * table.width + table.classes))
        fitting, testing = runs.Workload(rows, *size), runs.Workload(table.rows - rows, *size)
        seconds = fitting.cost(3 * training.epochs, training.batch_size).cpu_seconds
        pack = "tabular" if seconds < TINY_SECONDS else folder
        labels: dict[str, str | int] = {"dataset": dataset, "seed": seed}
        for model in self.models:
            network = specification(model, **({"width": self.width} if self.width else {}))
            name, paired = f"{folder}/{model}/seed{seed}", derive_seed(dataset, seed)
            yield runs.evaluate(
                runs.train(
                    name, data, network, training, paired, fitting, pack=pack if seconds < SHORT_SECONDS else None
                ),
                data,
                {**labels, "model": model},
                testing,
                splits={"": "test"},
                metrics=METRICS,
                selection="lowest_loss" if is_gmu(model) else "last_epoch",
                parameters=True,
                pack=pack,
            )
        if self.xgboost:
            # Beyond two classes, each round grows a tree for every class.
            trees = self.xgboost.trees * (table.classes if table.classes > 2 else 1)
            seconds = 0.1 + trees * (3e-4 + rows * (table.width + 20) / 3e8)
            yield Task(
                "measure",
                f"{folder}/xgboost/seed{seed}",
                "gmulab.studies.tables.boosting:boost",
                {**self.xgboost.model_dump(), "seed": derive_seed(dataset, seed)},
                {"data": data},
                labels={**labels, "model": "xgboost"},
                cost=Cost(seconds, memory_mb=2000 + rows * (table.width + 2 * table.classes) // 50_000),
                pack="xgboost" if seconds < SHORT_SECONDS else None,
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
