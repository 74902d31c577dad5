"""The tasks that compare models on a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from gmulab.config.datasets.tables import TableSource
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.studies.tables.recipe import Recipe
from gmulab.training.settings import Selection

# The `name.study` of a task that fits a model on all of the data.
REFIT = "refit"
# The `name.study` of a task that fits a model without the first split's validation rows, so that its outputs for those
# rows can calibrate that split.
CALIBRATION = "calibration"
BY_DEFAULT = {
    "classification": ("balanced_accuracy", "accuracy", "log_loss", "roc_auc"),
    "regression": ("r2", "rmse", "mae"),
}
# These metrics count every class equally, so the classes are weighted in training too.
BALANCED = ("balanced_accuracy", "f1_macro")


def selection_of(run: Task) -> Selection:
    """Which weights of `run` are used. A model that is not trained in epochs has only one set."""
    return cast(Selection, run.labels.get("selection", "last_epoch"))


def needs_inner_split(seeds: Sequence[int], ordered_or_fixed: bool) -> bool:
    """Whether the first split must be calibrated on some of its own training rows.

    Normally the other splits' test rows serve. They cannot if there is only one split, if they come later in time, or
    if all the splits share one fixed test set.
    """
    return ordered_or_fixed or len(seeds) == 1


class TableBench:
    """Plans the fitting of every model on each split of one table. `metric` is the metric that picks the winner."""

    def __init__(
        self, name: str, table: TableSource, recipe: Recipe, metric: str, seeds: Sequence[int], linear: bool
    ) -> None:
        self.name = name
        self.table = table
        self.recipe = recipe
        self.metric = metric
        self.seeds = seeds
        self.training = recipe.training_on(table)
        self.linear = linear
        self.stops_early = not self.training.search
        self.in_time_order = bool(getattr(table, "time", None))

    def fit(self, seed: int | None, *, inner: bool = False) -> tuple[Task, dict[str, Task]]:
        """The task that makes the split `seed`, and the tasks that fit each model on it, simplest first.

        With no seed, the models are fitted on all rows. With `inner`, the split's validation rows become its test rows.
        """
        # Only splits in time order depend on how many splits there are. Other splits are given just their own seed, so
        # that their finished results stay valid when seeds are added.
        among = self.seeds if self.in_time_order and seed is not None else [seed or 0]
        data = self.table.split_task(self.name, seed, among, inner)
        if inner:
            purpose = CALIBRATION
        elif seed is None:
            purpose = REFIT
        else:
            purpose = "tabular"

        def name_of(model: str) -> Name:
            return Name(purpose, self.name, model, seed or 0)

        weighted = self.training.class_weights
        cells = self.table.rows * self.table.width
        guessing = call("gmulab.compare.classical:constant", metric=self.metric)
        solving = call("gmulab.compare.classical:linear", class_weights=weighted)
        solving_cost = Cost(0.5 + cells / 2e5, memory_mb=3000 + cells // 30_000)
        fitted = {"constant": Task("measure", name_of("constant"), guessing, {"data": data}, cost=Cost(0.1))}
        if self.linear:
            fitted["linear"] = Task("measure", name_of("linear"), solving, {"data": data}, cost=solving_cost)
        if self.recipe.xgboost:
            fitted["xgboost"] = self.recipe.xgboost.task(
                "gmulab.compare.classical:boosted",
                name_of("xgboost"),
                self.table,
                data,
                class_weights=weighted,
            )
        for model in self.recipe.models:
            fitted[model] = self._network(name_of(model), data)
        return data, fitted

    def _network(self, name: Name, data: Task) -> Task:
        if self.training.search:
            data = Task("data", data.name, call("gmulab.compare.stopped:with_validation"), {"data": data}, stored=False)
        run = self.recipe.network_task(name, self.table, data)
        if not self.stops_early:
            return run
        options = {key: run.params[key] for key in ("model", "training", "seed")}
        stopped = call("gmulab.compare.stopped:train_stopped", **options)
        return replace(run, call=stopped, labels={"selection": "last_epoch"})
