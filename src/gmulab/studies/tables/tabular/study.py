"""The settings and the plan of the study `tabular`."""

from itertools import combinations

from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import DatasetNames, StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Task
from gmulab.models.roles import label
from gmulab.studies.runs import has_fixed_size
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.tables.recipe import Recipe, across_datasets, epochs_text

RULE = "GMU networks keep the epoch with the lowest training loss, and others their last epoch."


class Settings(StudySettings, Recipe):
    datasets: DatasetNames


def plan(settings: Settings, catalog: Catalog) -> Study:
    challengers = settings.challengers
    baselines = settings.baselines
    pairs = [*((model, baseline) for baseline in baselines for model in challengers), *combinations(challengers, 2)]
    comparisons = across_datasets(pairs)
    return Study("Tables", measurements(settings, catalog), _artifacts(settings, challengers, baselines), comparisons)


def measurements(settings: Settings, catalog: Catalog) -> list[Task]:
    tables = {name: catalog.source(name, TableSource) for name in settings.datasets}  # type: ignore[type-abstract]
    return [
        task
        for dataset, table in tables.items()
        for seed in settings.seed_list
        for task in settings.measurements(dataset, table, catalog.dataset(dataset), seed)
    ]


def protocol(settings: Settings) -> str:
    """How the networks were trained, for a caption."""
    width = f"{settings.width} units wide" if settings.width else "as wide as in the paper"
    fixed = [label(model) for model in settings.models if settings.width and has_fixed_size(model)]
    if fixed:
        width += f" (apart from {', '.join(fixed)}, of a fixed size)"
    limit = f" or about {settings.max_steps:,} steps, whichever is fewer" if settings.max_steps else ""
    return f"Networks are {width}, and train for {epochs_text(settings.training)}{limit}. {RULE}"


def _artifacts(settings: Settings, challengers: list[str], baselines: list[str]) -> list[Artifact]:
    how = protocol(settings)
    return [
        Artifact(
            "gmu_table3",
            "table",
            call(f"{__package__}.tables:table3", datasets=settings.datasets),
            "Table 3: balanced accuracy on tables",
            how,
        ),
        Artifact(
            "gmu_table13",
            "table",
            call(f"{__package__}.tables:table13", datasets=settings.datasets, models=settings.all_models),
            "Table 13: balanced accuracy against other methods",
            f"{how} Nothing run here is tuned, whereas the paper describes the quoted methods as tuned.",
        ),
        Artifact(
            "tabular_differences",
            "figure",
            call(f"{__package__}.figures:differences", challengers=challengers, baselines=baselines),
            "What a GMU network gains on each table",
            f"Differences in balanced accuracy between runs with the same seed, on one fixed split. {how}",
        ),
        Artifact(
            "tabular_ranks",
            "figure",
            call(f"{__package__}.figures:ranks"),
            "Mean rank across the tables",
            "Rank 1 is the best balanced accuracy. A bar joins models that Nemenyi's test cannot tell apart at the "
            f"5% level, because they are within the critical difference. {how}",
        ),
    ]
