"""Does a GMU help on one dataset? Each seed is another split. `gmulab compare` runs this study."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from pydantic import Field, PositiveInt

from gmulab.compare.lineup import CLASSICAL, chosen_models
from gmulab.compare.tables import BALANCED, BY_DEFAULT, CALIBRATION, REFIT, TableBench, needs_inner_split, selection_of
from gmulab.config.datasets import Source
from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import DatasetName, StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.errors import GmulabError
from gmulab.models.roles import role
from gmulab.strict import StrictModel
from gmulab.studies.images.bench import CLEAN, ShiftedBench
from gmulab.studies.images.settings import Shifted
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.tables.recipe import Boosting, Recipe, epochs_text, training_rows, with_epochs
from gmulab.training.settings import Training

ON_REQUEST = True
IMAGE_MODELS = ("cnn", "gmu_cnn", "normalized_cnn")
FEWEST_STEPS = 200
SMALLEST_BATCH = 16
Metric = Literal["balanced_accuracy", "accuracy", "f1_macro", "roc_auc", "log_loss", "r2", "rmse", "mae"]


class Images(StrictModel):
    """Without a `suite`, grey images get MNIST-C's corruptions, and colour images CIFAR-10-C's."""

    width: PositiveInt | None = None
    training: Training
    suite: Literal["mnist", "cifar"] | None = None
    corruptions: tuple[str, ...] | None = Field(default=None, min_length=1)


class Settings(StudySettings):
    """`epochs`, if set, overrules both recipes' `training.epochs`, and `max_steps`."""

    dataset: DatasetName
    metric: Metric | None = None
    epochs: PositiveInt | None = None
    # These replace the usual models.
    models: tuple[str, ...] | None = Field(default=None, min_length=1)
    tables: Recipe
    images: Images


@dataclass(frozen=True)
class Round:
    """One split: its `data`, the tasks that fit each model, simplest first, and its test sets with their costs."""

    data: Task
    fitted: dict[str, Task]
    test_sets: dict[str, tuple[Task, Cost]]

    def outputs(self, model: str, setting: str, is_shown: bool = False) -> Task:
        """The command prints the scores of those that are shown, as they come."""
        run = self.fitted[model]
        data, cost = self.test_sets[setting]
        applying = call("gmulab.compare.held_out:held_out_outputs", selection=selection_of(run))
        if run.cost.gpu_seconds is None:
            cost = replace(cost, gpu_seconds=None)
        labels = {"tested": model} if is_shown else {}
        return Task("evaluate", run.name, applying, {"run": run, "data": data}, labels, cost)


@dataclass(frozen=True)
class Experiment:
    """The `rounds` by seed, where None has all of the data. An `inner` round calibrates the first."""

    rounds: dict[int | None, Round]
    inner: Round | None
    pairs: list[tuple[str, str]]
    method: str
    in_time_order: bool = False


def plan(settings: Settings, catalog: Catalog) -> Study:
    source = catalog.source(settings.dataset, Source)  # type: ignore[type-abstract]
    metrics = metrics_of(settings.metric, regression=isinstance(source, TableSource) and not source.classes)
    metric = metrics[0]
    if isinstance(source, TableSource):
        experiment = _on_table(settings, source, metric)
    elif isinstance(source, ImageFolder):
        experiment = _on_images(settings, source, metric)
    else:
        raise GmulabError(f'"{settings.dataset}" comes already split. Name a table or an image folder.')

    seeds = list(settings.seed_list)
    refitted = experiment.rounds[None].fitted
    scored = {model: _scoring(settings, experiment, model, metrics) for model in refitted}
    inputs = {f"scores {model}": task for model, task in scored.items()}
    inputs |= {f"data {seed}": experiment.rounds[seed].data for seed in seeds}
    explaining: dict[str, Any] = {"metric": metric, "seeds": seeds}
    artifacts = [
        Artifact(
            "compare_scores",
            "table",
            call("gmulab.compare.artifacts:scores", pairs=experiment.pairs, metric=metric),
            "Scores",
            experiment.method,
        ),
        Artifact(
            "compare_splits",
            "figure",
            call("gmulab.compare.artifacts:splits", metric=metric),
            "Each split",
            "A line joins one split's scores.",
        ),
        Artifact(
            "compare_errors",
            "figure",
            call("gmulab.compare.explanations:errors", **explaining),
            "Residuals" if metric in BY_DEFAULT["regression"] else "Confusion matrix",
            "The winner's predictions for the test data of all splits together.",
            inputs,
        ),
    ]
    if metric not in BY_DEFAULT["regression"]:
        caption = "The winner's probabilities for the test data of all splits together, in bins of equal size."
        drawing = call("gmulab.compare.reliability:reliability", **explaining)
        artifacts.append(Artifact("compare_calibration", "figure", drawing, "Calibration", caption, inputs))
    if isinstance(source, TableSource):
        caption = (
            "How much worse the winner scores on test rows when one column is shuffled. A bar is the mean over splits, "
            "and its line their range. Columns that repeat each other can all look unimportant."
        )
        selections = {model: selection_of(task) for model, task in refitted.items()}
        shuffling = call("gmulab.compare.explanations:importance", **explaining, selections=selections)
        fits = {f"{model} {seed}": task for seed in seeds for model, task in experiment.rounds[seed].fitted.items()}
        title = "Permutation importance"
        artifacts.append(Artifact("compare_importance", "figure", shuffling, title, caption, inputs | fits))
    return Study("Does a GMU help?", [*scored.values(), *refitted.values()], artifacts)


def _scoring(settings: Settings, experiment: Experiment, model: str, metrics: list[str]) -> Task:
    """The task whose rows are the scores of `model` on every split."""
    seeds = list(settings.seed_list)
    names = list(experiment.rounds[seeds[0]].test_sets)
    inputs = {
        f"{seed} {name}": experiment.rounds[seed].outputs(model, name, is_shown=name == names[0])
        for seed in seeds
        for name in names
    }
    if experiment.inner:
        inputs["inner"] = experiment.inner.outputs(model, names[0])
    scoring = call(
        "gmulab.compare.scoring:calibrate_and_score",
        seeds=seeds,
        settings=names,
        metrics=metrics,
        # The constant guess is the classes' shares already.
        calibrate=model != "constant" and metrics[0] not in BY_DEFAULT["regression"],
        likeliest=metrics[0] not in BALANCED,
        in_time_order=experiment.in_time_order,
    )
    labels = {"dataset": settings.dataset, "model": model}
    return Task("measure", Name("compare", settings.dataset, model), scoring, inputs, labels, Cost(0.1 * len(inputs)))


def metrics_of(chosen: str | None, *, regression: bool) -> list[str]:
    """The metrics that are stored. The first is the one that decides."""
    usual = BY_DEFAULT["regression" if regression else "classification"]
    if chosen and (chosen in BY_DEFAULT["regression"]) != regression:
        suitable = [name for name in get_args(Metric) if (name in BY_DEFAULT["regression"]) == regression]
        raise GmulabError(
            f"the metric {chosen} is not for {'regression' if regression else 'classes'}. "
            f"Choose from {', '.join(suitable)}, or name the other kind of target with --task."
        )
    return list(dict.fromkeys([chosen or usual[0], *usual]))


def _adapted(training: Training, epochs: int | None, rows: int, metric: str) -> Training:
    """`training` for `epochs` and `metric`, in smaller batches if it would otherwise end after a handful of steps."""
    training = with_epochs(training, epochs) if epochs else training
    batch = min(training.batch_size, max(SMALLEST_BATCH, rows * training.epochs // FEWEST_STEPS))
    return training.model_copy(
        update={"batch_size": batch, "class_weights": training.class_weights and metric in BALANCED}
    )


def _method(width: int | None, training: Training, stops_early: bool = False) -> str:
    length = f"{'up to ' * stops_early}{epochs_text(training)} in batches of {training.batch_size}"
    rule = (
        "Each network and XGBoost found its best length on validation rows, and was then trained again with them."
        if stops_early
        else "Baselines keep their last epoch, and other networks the one with the lowest training loss."
    )
    return f"Networks{f' of width {width}' if width else ''} were trained for {length}. {rule}"


def _on_table(settings: Settings, table: TableSource, metric: str) -> Experiment:
    training = _adapted(settings.tables.training, settings.epochs, training_rows(table), metric)
    steps = None if settings.epochs else settings.tables.max_steps
    usual = ["linear", *settings.tables.all_models]
    models = chosen_models(settings.models, usual, "tables")
    networks = tuple(model for model in models if model not in CLASSICAL)
    boosting = (settings.tables.xgboost or Boosting()) if "xgboost" in models else None
    changes = {"training": training, "max_steps": steps, "models": networks, "xgboost": boosting}
    recipe = settings.tables.model_copy(update=changes)
    seeds = settings.seed_list
    bench = TableBench(settings.dataset, table, recipe, metric, seeds, linear="linear" in models)
    testing = recipe.workloads(table).test.cost(1, 100)

    def round_of(seed: int | None, inner: bool = False) -> Round:
        data, fitted = bench.fit(seed, inner=inner)
        return Round(data, fitted, {"": (data, testing)})

    rounds = {seed: round_of(seed) for seed in (*seeds, None)}
    inner = round_of(seeds[0], inner=True) if table.classes and needs_inner_split(seeds, bench.in_time_order) else None
    rivals = [*recipe.baselines, *["linear"] * bench.linear]
    pairs = [(model, rival) for model in recipe.challengers for rival in rivals]
    tuning = "The linear model's penalty was chosen on validation rows, and nothing else was tuned."
    method = f"{_method(recipe.width, bench.training, bench.stops_early)} {tuning}"
    return Experiment(rounds, inner, pairs, method, bench.in_time_order)


def _on_images(settings: Settings, folder: ImageFolder, metric: str) -> Experiment:
    images = settings.images
    name = settings.dataset
    seeds = settings.seed_list
    training = _adapted(images.training, settings.epochs, folder.rows[0], metric)
    suite = images.suite or ("mnist" if folder.shape[0] == 1 else "cifar")
    setup = Shifted(dataset=name, width=images.width, training=training, suite=suite, corruptions=images.corruptions)
    models = chosen_models(settings.models, IMAGE_MODELS, "images")
    # This reads the folder for its checksum, which each copy below then inherits.
    folder.task(name)

    def round_of(seed: int | None, inner: bool = False) -> Round:
        split_seed = 0 if folder.comes_split and seed is not None else seed
        source = folder.model_copy(update={"split_seed": split_seed, "inner": inner})
        bench = ShiftedBench(setup, Catalog({name: source}))
        trained = {model: bench.train(model, seed or 0) for model in models}
        if inner or seed is None:
            place = CALIBRATION if inner else REFIT
            trained = {model: replace(run, name=Name(place, name, model, 0)) for model, run in trained.items()}
        sets = {CLEAN: bench.clean} if inner else bench.test_sets
        costs = {setting: bench.score(trained[models[0]], data, setting).cost for setting, data in sets.items()}
        return Round(bench.data, trained, {setting: (data, costs[setting]) for setting, data in sets.items()})

    rounds = {seed: round_of(seed) for seed in (*seeds, None)}
    inner = round_of(seeds[0], inner=True) if needs_inner_split(seeds, folder.comes_split) else None
    rivals = [model for model in models if role(model) in ("baseline", "control")]
    pairs = [(model, rival) for model in models if model not in rivals for rival in rivals]
    return Experiment(rounds, inner, pairs, f"{_method(images.width, training)} No model was tuned.")
