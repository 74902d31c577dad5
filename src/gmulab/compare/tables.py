"""The tasks that compare models on a table."""

from collections.abc import Sequence
from dataclasses import replace

from gmulab.config.datasets.tables import TableSource
from gmulab.engine.calls import call, deferred_imports
from gmulab.engine.task import Cost, Name, Task
from gmulab.models.roles import selection
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.tables.recipe import Recipe

with deferred_imports():
    from gmulab.compare.classical import boosted, constant, linear
    from gmulab.compare.stopped import train_stopped, with_validation

# In the name of a task, this marks a model that is fitted on all of the data.
REFIT = "refit"
BY_DEFAULT = {"classification": ("balanced_accuracy", "accuracy"), "regression": ("r2", "rmse", "mae")}
# Under these every class counts the same, so classes are weighted in training too.
BALANCED = ("balanced_accuracy", "f1_macro")
# Training to the end, as the GMU paper does, costs little accuracy. It ruins these, so they stop early.
STOPPED = (*BY_DEFAULT["regression"], "log_loss")


class TableBench:
    """Every model on each split of one table. The first of `metrics` is the one that decides."""

    def __init__(
        self, name: str, table: TableSource, recipe: Recipe, metrics: Sequence[str], seeds: Sequence[int]
    ) -> None:
        self.name, self.table, self.recipe, self.metrics, self.seeds = name, table, recipe, list(metrics), seeds
        self.training = recipe.training_on(table)
        self.stops_early = metrics[0] in STOPPED and not self.training.search

    def fit(self, seed: int | None) -> tuple[Task, dict[str, Task]]:
        """The split `seed`, and the tasks that fit each model on it, simplest first. With no seed, on all rows."""
        # Only periods depend on how many splits there are, so other splits stay as they were when seeds are added.
        among = self.seeds if getattr(self.table, "time", None) and seed is not None else [seed or 0]
        data, paired = self.table.split(self.name, seed, among), derive_seed(self.name, seed or 0)
        metrics, weighted = self.metrics, self.training.class_weights
        cells = self.table.rows * self.table.width
        solving = Cost(0.5 + cells / 2e5, memory_mb=3000 + cells // 30_000)
        calls = {
            "constant": (call(constant, metrics=metrics), Cost(0.1)),
            "linear": (call(linear, metrics=metrics, class_weights=weighted), solving),
        }
        if trees := self.recipe.xgboost:
            options = {"stop_early": self.stops_early, "seed": paired, **trees.model_dump()}
            calls["xgboost"] = call(boosted, metrics=metrics, class_weights=weighted, **options), trees.cost(self.table)
        fitted = {
            model: Task("measure", self._name(model, seed), fitting, {"data": data}, self._labels(model, seed), cost)
            for model, (fitting, cost) in calls.items()
        }
        return data, fitted | {model: self._network(model, seed, data, paired) for model in self.recipe.models}

    def score(self, fitted: Task, data: Task) -> Task:
        """The task whose rows are the scores of `fitted`. Only a network needs one of its own."""
        if fitted.rule != "train":
            return fitted
        labels, testing = self._labels(fitted.name.model, fitted.name.seed), self.recipe.workloads(self.table)[1]
        return runs.evaluate(fitted, data, labels, testing, splits={"": "test"}, metrics=self.metrics, parameters=True)

    def _network(self, model: str, seed: int | None, data: Task, paired: int) -> Task:
        if self.training.search:
            data = Task("data", data.name, call(with_validation), {"data": data}, stored=False)
        network, fitting = runs.network(model, self.recipe.width), self.recipe.workloads(self.table)[0]
        run = runs.train(
            self._name(model, seed), data, network, self.training, paired, fitting, selection=selection(model)
        )
        if not self.stops_early:
            return run
        stopped = call(train_stopped, model=network, training=run.params["training"], seed=paired)
        return replace(run, call=stopped, labels={"selection": "last_epoch"})

    def _name(self, model: str, seed: int | None) -> Name:
        return Name(REFIT if seed is None else "tabular", self.name, model, seed or 0)

    def _labels(self, model: str, seed: int | None) -> dict[str, str | int]:
        return {"dataset": self.name, "seed": seed or 0, "model": model}
