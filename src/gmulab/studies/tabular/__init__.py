"""GMU networks against a ResNet on tables: the GMU paper's Table 3."""

from pydantic import Field

from gmulab.models import specification
from gmulab.plan import runs
from gmulab.plan.settings import DatasetNames, ModelNames, StudySettings
from gmulab.plan.sources.tables import TableSource
from gmulab.plan.study import Artifact, Catalog, Comparison, Study
from gmulab.seeds import derive_seed
from gmulab.training.settings import Training

# A run shorter than this shares its job with the other models and seeds of its dataset.
SHORT_SECONDS = 120


class Settings(StudySettings):
    datasets: DatasetNames
    models: ModelNames
    width: int | None = Field(default=None, ge=4, multiple_of=4)
    training: Training


def plan(settings: Settings, catalog: Catalog) -> Study:
    options = {"width": settings.width} if settings.width else {}
    width, measurements = settings.width or 512, []
    for dataset in settings.datasets:
        data, table = catalog.dataset(dataset), catalog.source(dataset, TableSource)
        workload = runs.Workload(table.rows, 4 * table.width, width * (4 * width + 3 * table.width))
        short = workload.cost(3 * settings.training.epochs, settings.training.batch_size).cpu_seconds < SHORT_SECONDS
        for model in settings.models:
            for seed in range(settings.seeds):
                run = runs.train(
                    f"tabular/{dataset}/{model}/seed{seed}",
                    data,
                    specification(model, **options),
                    settings.training,
                    derive_seed(dataset, seed),
                    workload,
                    pack=f"tabular/{dataset}" if short else None,
                )
                scores = runs.evaluate(
                    run,
                    data,
                    {"dataset": dataset, "model": model, "seed": seed},
                    workload,
                    splits={"": "test"},
                    metrics=("balanced_accuracy", "accuracy"),
                    selection="lowest_loss" if model.startswith("gmu") else "last_epoch",
                    pack=f"tabular/{dataset}",
                )
                measurements.append(scores)
    table3 = Artifact(
        "gmu_table3",
        "table",
        "gmulab.studies.tabular.tables:table3",
        "Table 3: balanced accuracy on tables",
        "GMU networks keep the epoch with the lowest training loss, and the ResNet its last epoch.",
        {"datasets": settings.datasets},
    )
    against = Comparison("GMU-S against ResNet", "gmu_s", "tabular_resnet", "balanced_accuracy", across=("dataset",))
    return Study("Tables", measurements, [table3], [against])
