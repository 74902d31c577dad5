"""Does a GMU help on one dataset? Each seed is another 80/20 split. `gmulab compare` runs this study."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field, PositiveInt

from gmulab.config.datasets import Source
from gmulab.config.datasets.image_folders import ImageFolder
from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import DatasetName, StudySettings
from gmulab.data.strict import StrictModel
from gmulab.engine.calls import call, deferred_imports
from gmulab.engine.task import Task
from gmulab.errors import GmulabError
from gmulab.studies.images.bench import ShiftedBench
from gmulab.studies.images.settings import Shifted
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.tables.recipe import METRICS, Recipe, epochs_text, training_rows, with_epochs
from gmulab.training.settings import Training

with deferred_imports():
    from gmulab.compare.artifacts import scores, splits

ON_REQUEST = True
IMAGE_MODELS = ("cnn", "gmu_cnn", "normalized_cnn")
FEWEST_STEPS, SMALLEST_BATCH = 200, 16


class Images(StrictModel):
    """Without a `suite`, grey images get MNIST-C's corruptions, and colour images CIFAR-10-C's."""

    width: PositiveInt | None = None
    training: Training
    suite: Literal["mnist", "cifar"] | None = None
    corruptions: tuple[str, ...] | None = Field(default=None, min_length=1)


class Settings(StudySettings):
    """`epochs`, if set, overrules both recipes' `training.epochs`, and `max_steps`."""

    dataset: DatasetName
    epochs: PositiveInt | None = None
    tables: Recipe
    images: Images


def plan(settings: Settings, catalog: Catalog) -> Study:
    source = catalog.source(settings.dataset, Source)  # type: ignore[type-abstract]
    if isinstance(source, TableSource):
        training = _fitted(settings.tables.training, settings.epochs, training_rows(source))
        steps = None if settings.epochs else settings.tables.max_steps
        recipe = settings.tables.model_copy(update={"training": training, "max_steps": steps})
        tasks = list(_on_table(settings, recipe, source))
        pairs = [(model, other) for model in recipe.challengers for other in recipe.baselines]
        training, width = recipe.training_on(source), recipe.width
    elif isinstance(source, ImageFolder):
        training, width = _fitted(settings.images.training, settings.epochs, source.rows[0]), settings.images.width
        tasks = list(_on_images(settings, training, source))
        pairs = [("gmu_cnn", "cnn"), ("gmu_cnn", "normalized_cnn")]
    else:
        raise GmulabError(f'"{settings.dataset}" comes already split. Name a table or an image folder.')

    size = f" of width {width}" if width else ""
    how = (
        f"Networks{size} were trained for {epochs_text(training)} in batches of {training.batch_size}, and no model "
        "was tuned. Baselines keep their last epoch, and other networks the one with the lowest training loss."
    )
    artifacts = [
        Artifact("compare_scores", "table", call(scores, pairs=pairs), "Balanced accuracy", how),
        Artifact("compare_splits", "figure", call(splits), "Each split", "A line joins one split's scores."),
    ]
    return Study("Does a GMU help?", tasks, artifacts)


def _fitted(training: Training, epochs: int | None, rows: int) -> Training:
    """`training` for `epochs`, in smaller batches if it would otherwise end after a handful of steps."""
    training = with_epochs(training, epochs) if epochs else training
    batch = max(SMALLEST_BATCH, rows * training.epochs // FEWEST_STEPS)
    return training.model_copy(update={"batch_size": min(training.batch_size, batch)})


def _on_table(settings: Settings, recipe: Recipe, table: TableSource) -> Iterator[Task]:
    for seed in settings.seed_list:
        yield from recipe.measurements(settings.dataset, table, table.split(settings.dataset, seed), seed)


def _on_images(settings: Settings, training: Training, folder: ImageFolder) -> Iterator[Task]:
    images, name = settings.images, settings.dataset
    suite = images.suite or ("mnist" if folder.shape[0] == 1 else "cifar")
    setup = Shifted(dataset=name, width=images.width, training=training, suite=suite, corruptions=images.corruptions)
    for seed in settings.seed_list:
        # Each copy is made from the last, which has already read the folder for its checksum.
        folder = folder.model_copy(update={"split_seed": seed})
        bench = ShiftedBench(setup, Catalog({name: folder}))
        for model in IMAGE_MODELS:
            run = bench.train(model, seed)
            for setting, data in bench.test_sets.items():
                yield bench.score(run, data, setting, METRICS)
