"""Does a GMU help on one dataset? Each seed is another split. `gmulab compare` runs this study."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from pydantic import Field, PositiveInt

from gmulab.compare.tables import BALANCED, BY_DEFAULT, REFIT, TableBench
from gmulab.config.datasets import Source
from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import DatasetName, StudySettings
from gmulab.data.strict import StrictModel
from gmulab.engine.calls import call, deferred_imports
from gmulab.engine.task import Name, Task
from gmulab.errors import GmulabError
from gmulab.studies.images.bench import ShiftedBench
from gmulab.studies.images.settings import Shifted
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.tables.recipe import Recipe, epochs_text, training_rows, with_epochs
from gmulab.training.settings import Training

with deferred_imports():
    from gmulab.compare.artifacts import scores, splits
    from gmulab.compare.explanations import errors, importance

ON_REQUEST = True
IMAGE_MODELS = ("cnn", "gmu_cnn", "normalized_cnn")
FEWEST_STEPS, SMALLEST_BATCH = 200, 16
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
    tables: Recipe
    images: Images


@dataclass(frozen=True)
class Contest:
    """For each seed its data and each model's fitting, simplest first. The seed None has all of the data."""

    fits: dict[int | None, tuple[Task, dict[str, Task]]]
    scores: list[Task]
    pairs: list[tuple[str, str]]
    method: str


def plan(settings: Settings, catalog: Catalog) -> Study:
    source = catalog.source(settings.dataset, Source)  # type: ignore[type-abstract]
    metrics = metrics_of(settings.metric, regression=isinstance(source, TableSource) and not source.classes)
    if isinstance(source, TableSource):
        contest = _on_table(settings, source, metrics)
    elif isinstance(source, ImageFolder):
        contest = _on_images(settings, source, metrics)
    else:
        raise GmulabError(f'"{settings.dataset}" comes already split. Name a table or an image folder.')

    metric, seeds, refitted = metrics[0], list(settings.seed_list), contest.fits[None][1]
    selections = {model: task.labels.get("selection", "last_epoch") for model, task in refitted.items()}
    inputs = {
        f"{name} {seed}": task
        for seed in seeds
        for name, task in {"data": contest.fits[seed][0], **contest.fits[seed][1]}.items()
    }
    explaining: dict[str, Any] = {"metric": metric, "seeds": seeds, "selections": selections}
    artifacts = [
        Artifact("compare_scores", "table", call(scores, pairs=contest.pairs, metric=metric), "Scores", contest.method),
        Artifact(
            "compare_splits", "figure", call(splits, metric=metric), "Each split", "A line joins one split's scores."
        ),
        Artifact(
            "compare_errors",
            "figure",
            call(errors, **explaining),
            "Residuals" if metric in BY_DEFAULT["regression"] else "Confusion matrix",
            "The winner's predictions for the test data of all splits together.",
            inputs,
        ),
    ]
    if isinstance(source, TableSource):
        caption = (
            "How much worse the winner scores on test rows when one column is shuffled. A bar is the mean over splits, "
            "and its line their range. Columns that repeat each other can all look unimportant."
        )
        shuffling = call(importance, **explaining)
        artifacts.append(Artifact("compare_importance", "figure", shuffling, "Permutation importance", caption, inputs))
    return Study("Does a GMU help?", [*contest.scores, *refitted.values()], artifacts)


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


def _on_table(settings: Settings, table: TableSource, metrics: list[str]) -> Contest:
    training = _adapted(settings.tables.training, settings.epochs, training_rows(table), metrics[0])
    steps = None if settings.epochs else settings.tables.max_steps
    recipe = settings.tables.model_copy(update={"training": training, "max_steps": steps})
    bench = TableBench(settings.dataset, table, recipe, metrics, settings.seed_list)
    fits = {seed: bench.fit(seed) for seed in (*settings.seed_list, None)}
    scored = [bench.score(task, fits[seed][0]) for seed in settings.seed_list for task in fits[seed][1].values()]
    pairs = [(model, other) for model in recipe.challengers for other in dict.fromkeys([*recipe.baselines, "linear"])]
    tuning = "The linear model's penalty was chosen on validation rows, and nothing else was tuned."
    return Contest(fits, scored, pairs, f"{_method(recipe.width, bench.training, bench.stops_early)} {tuning}")


def _on_images(settings: Settings, folder: ImageFolder, metrics: list[str]) -> Contest:
    images, name = settings.images, settings.dataset
    training = _adapted(images.training, settings.epochs, folder.rows[0], metrics[0])
    suite = images.suite or ("mnist" if folder.shape[0] == 1 else "cifar")
    setup = Shifted(dataset=name, width=images.width, training=training, suite=suite, corruptions=images.corruptions)
    fits, scored = {}, []
    for seed in (*settings.seed_list, None):
        # Each copy is made from the last, which has already read the folder for its checksum.
        folder = folder.model_copy(update={"split_seed": 0 if folder.comes_split and seed is not None else seed})
        bench = ShiftedBench(setup, Catalog({name: folder}))
        trained = {model: bench.train(model, seed or 0) for model in IMAGE_MODELS}
        if seed is None:
            trained = {model: replace(run, name=Name(REFIT, name, model, 0)) for model, run in trained.items()}
        else:
            sets = bench.test_sets.items()
            scored += [bench.score(run, data, setting, metrics) for run in trained.values() for setting, data in sets]
        fits[seed] = bench.data, trained
    pairs = [("gmu_cnn", "cnn"), ("gmu_cnn", "normalized_cnn")]
    return Contest(fits, scored, pairs, f"{_method(images.width, training)} No model was tuned.")
