"""GMU networks against a ResNet and XGBoost on tables: the GMU paper's Tables 3 and 13."""

from itertools import combinations

from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import DatasetNames, StudySettings
from gmulab.studies.study import Artifact, Catalog, Comparison, Study
from gmulab.studies.tables.names import label
from gmulab.studies.tables.recipe import Recipe, epochs_text

RULE = "GMU networks keep the epoch with the lowest training loss, and the ResNet its last epoch."


class Settings(StudySettings, Recipe):
    datasets: DatasetNames


def plan(settings: Settings, catalog: Catalog) -> Study:
    tables = {name: catalog.source(name, TableSource) for name in settings.datasets}  # type: ignore[type-abstract]
    measurements = [
        task
        for dataset, table in tables.items()
        for seed in range(settings.seeds)
        for task in settings.measurements(dataset, table, catalog.dataset(dataset), seed)
    ]
    gmus, baselines = settings.gmus, settings.baselines
    pairs = [*((gmu, baseline) for baseline in baselines for gmu in gmus), *combinations(gmus, 2)]
    comparisons = [
        Comparison(f"{label(a)} against {label(b)}", a, b, "balanced_accuracy", across=("dataset",)) for a, b in pairs
    ]
    return Study("Tables", measurements, _artifacts(settings, gmus, baselines), comparisons)


def _artifacts(settings: Settings, gmus: list[str], baselines: list[str]) -> list[Artifact]:
    tables, figures = "gmulab.studies.tables.tabular.tables", "gmulab.studies.tables.tabular.figures"
    width = f"{settings.width} units wide" if settings.width else "as wide as in the paper"
    limit = f" or about {settings.max_steps:,} steps, whichever is fewer" if settings.max_steps else ""
    how = f"Networks are {width}, and train for {epochs_text(settings.training)}{limit}. {RULE}"
    layout = {"datasets": settings.datasets, "models": settings.contestants}
    return [
        Artifact(
            "gmu_table3",
            "table",
            f"{tables}:table3",
            "Table 3: balanced accuracy on tables",
            how,
            {"datasets": settings.datasets},
        ),
        Artifact(
            "gmu_table13",
            "table",
            f"{tables}:table13",
            "Table 13: balanced accuracy against other methods",
            f"{how} Nothing run here is tuned, whereas the paper describes the quoted methods as tuned.",
            layout,
        ),
        Artifact(
            "tabular_differences",
            "figure",
            f"{figures}:differences",
            "What a GMU network gains on each table",
            f"Differences in balanced accuracy between runs with the same seed, on one fixed split. {how}",
            {"gmus": gmus, "baselines": baselines},
        ),
        Artifact(
            "tabular_ranks",
            "figure",
            f"{figures}:ranks",
            "Mean rank across the tables",
            "Rank 1 is the best balanced accuracy. A bar joins models that Nemenyi's test cannot tell apart at the "
            f"5% level, because they are within the critical difference. {how}",
        ),
    ]
