"""The settings and the plan of the study `dropout`."""

from itertools import combinations

from gmulab.engine.calls import call
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.tables.recipe import across_datasets
from gmulab.studies.tables.tabular.study import Settings, measurements, protocol


def plan(settings: Settings, catalog: Catalog) -> Study:
    comparisons = across_datasets((later, earlier) for earlier, later in combinations(settings.models, 2))
    artifacts = [
        Artifact(
            "dropout",
            "table",
            call(f"{__package__}.tables:scores", datasets=settings.datasets, models=settings.models),
            "Balanced accuracy with and without dropout",
            "GMU-S and the ResNet have dropout of 0.2, as the paper says. The baseline in the authors' code has none. "
            + protocol(settings),
        ),
        Artifact(
            "dropout_differences",
            "figure",
            call(
                "gmulab.studies.tables.tabular.figures:differences",
                challengers=settings.challengers,
                baselines=settings.baselines,
            ),
            "What GMU-S gains over a ResNet with and without dropout",
            "Differences in balanced accuracy between runs with the same seed, on one fixed split. "
            + protocol(settings),
        ),
    ]
    return Study("Dropout on tables", measurements(settings, catalog), artifacts, comparisons)
