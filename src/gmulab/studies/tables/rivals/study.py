"""The settings and the plan of the study `rivals`."""

import os
import shutil
from importlib.util import find_spec
from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat

from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import DatasetNames, StudySettings, distinct, one_of
from gmulab.engine.calls import Call, call, hook
from gmulab.engine.resources import one_or_several
from gmulab.engine.task import Cost, Labels, Name, Task
from gmulab.errors import GmulabError, install_command
from gmulab.models.catalogue import catalogue, specification
from gmulab.models.roles import contests, label
from gmulab.seeds import derive_seed
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.tables.recipe import across_datasets

# Several of the models are optional installs, which `snakemake all` must not need.
ON_REQUEST = True
MODULES = {"catboost": "catboost", "tabm": "tabm", "tabnet": "pytorch_tabnet"}
# Any other model is a network from the catalogue.
RIVALS = ("xgboost", "catboost", "tabm", "tabnet", "autogluon")


def _models_for_tables() -> list[str]:
    return [*RIVALS, *(name for name, model in catalogue().models.items() if len(model.example) == 1)]


Model = Annotated[str, one_of("model for tables", _models_for_tables)]


class Settings(StudySettings):
    """docs/tabular.md describes each key."""

    datasets: DatasetNames
    models: Annotated[tuple[Model, ...], one_or_several, AfterValidator(distinct)]
    seconds: PositiveFloat
    width: int = Field(ge=4, multiple_of=4)


def plan(settings: Settings, catalog: Catalog) -> Study:
    models = settings.models
    comparisons = across_datasets(contests(models))
    how = f"Each model has {settings.seconds:g} CPU seconds on each split to choose its settings on validation rows."
    scores = call(f"{__package__}.tables:table", datasets=settings.datasets, models=models)
    artifacts = [
        Artifact("rivals", "table", scores, "Balanced accuracy against tuned rivals", how),
        Artifact(
            "rivals_ranks",
            "figure",
            call("gmulab.studies.tables.tabular.figures:ranks"),
            "Mean rank among tuned rivals",
            f"Rank 1 is the best. A bar joins models that Nemenyi's test cannot tell apart at the 5% level. {how}",
        ),
    ]
    return Study(
        "Tuned rivals on tables", [] if catalog.recorded else _tasks(settings, catalog), artifacts, comparisons
    )


def _tasks(settings: Settings, catalog: Catalog) -> list[Task]:
    _check_installed(settings.models)
    tasks = []
    for dataset in settings.datasets:
        source = catalog.source(dataset, TableSource)  # type: ignore[type-abstract]
        cost = Cost(1.1 * settings.seconds, memory_mb=4000 + source.rows * (source.width + source.classes) // 20_000)
        catalog.dataset(dataset)  # So that a user's own entry is recorded with the results.
        for seed in settings.seed_list:
            data = {"data": source.split_task(dataset, seed, [seed])}
            for model in settings.models:
                search = _search(model, settings, derive_seed(dataset, seed))
                labels: Labels = {"dataset": dataset, "model": model, "seed": seed}
                tasks.append(Task("measure", Name("rivals", dataset, model, seed), search, data, labels, cost))
    return tasks


def _search(model: str, settings: Settings, seed: int) -> Call:
    match model:
        case "autogluon":
            return call(f"{__package__}.automl:autogluon", seconds=settings.seconds)
        case "tabm":
            fitting = hook(f"{__package__}.tabm:fit_tabm", width=settings.width)
        case "xgboost" | "catboost" | "tabnet":
            fitting = hook(f"{__package__}.{model}:fit_{model}")
        case _:
            fitting = hook(f"{__package__}.networks:fit_network", model=specification(model), width=settings.width)
    return call(f"{__package__}.search:tune", fitting=fitting, seconds=settings.seconds, seed=seed)


def _check_installed(models: tuple[str, ...]) -> None:
    missing = [label(model) for model in models if model in MODULES and not find_spec(MODULES[model])]
    if missing:
        raise GmulabError(
            f"{', '.join(missing)} must be installed. Run `{install_command('rivals')}`, or name fewer models."
        )
    if "autogluon" in models and not shutil.which(os.environ.get("GMULAB_AUTOGLUON", "")):
        raise GmulabError(
            "GMULAB_AUTOGLUON must name the Python of an environment that has envs/autogluon.txt installed. "
            "Set it, or leave autogluon out of models."
        )
