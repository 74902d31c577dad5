"""GMU-S against a ResNet with and without dropout. The authors' code gives dropout to GMU-S alone."""

from itertools import combinations

from gmulab.config.datasets.tables import TableSource
from gmulab.config.settings import DatasetNames, StudySettings
from gmulab.models.roles import label
from gmulab.studies.study import Catalog, Comparison, Study
from gmulab.studies.tables.recipe import Recipe


class Settings(StudySettings, Recipe):
    datasets: DatasetNames


def plan(settings: Settings, catalog: Catalog) -> Study:
    tables = {name: catalog.source(name, TableSource) for name in settings.datasets}  # type: ignore[type-abstract]
    measurements = [
        task
        for dataset, table in tables.items()
        for seed in settings.seed_list
        for task in settings.measurements(dataset, table, catalog.dataset(dataset), seed)
    ]
    comparisons = [
        Comparison(f"{label(a)} against {label(b)}", a, b, "balanced_accuracy", across=("dataset",))
        for b, a in combinations(settings.models, 2)
    ]
    return Study("Dropout on tables", measurements, [], comparisons)
