"""GMU-S against a ResNet with and without dropout. The authors' code gives dropout to GMU-S alone."""

from itertools import combinations

from gmulab.engine.calls import call, deferred_imports
from gmulab.models.roles import label
from gmulab.studies.study import Artifact, Catalog, Comparison, Study
from gmulab.studies.tables.tabular import Settings, measurements, protocol

with deferred_imports():
    from gmulab.studies.tables.dropout.tables import scores
    from gmulab.studies.tables.tabular.figures import differences


def plan(settings: Settings, catalog: Catalog) -> Study:
    comparisons = [
        Comparison(f"{label(a)} against {label(b)}", a, b, "balanced_accuracy", across=("dataset",))
        for b, a in combinations(settings.models, 2)
    ]
    artifacts = [
        Artifact(
            "dropout",
            "table",
            call(scores, datasets=settings.datasets, models=settings.models),
            "Balanced accuracy with and without dropout",
            "GMU-S and the ResNet have dropout of 0.2, as the paper says. The baseline in the authors' code has none. "
            + protocol(settings),
        ),
        Artifact(
            "dropout_differences",
            "figure",
            call(differences, challengers=settings.challengers, baselines=settings.baselines),
            "What GMU-S gains over a ResNet with and without dropout",
            "Differences in balanced accuracy between runs with the same seed, on one fixed split. "
            + protocol(settings),
        ),
    ]
    return Study("Dropout on tables", measurements(settings, catalog), artifacts, comparisons)
