"""A study small enough to run many times. The pipeline tests copy it into a project as gmulab.studies.toy."""

from gmulab.config.settings import ModelName, StudySettings
from gmulab.engine.task import Task
from gmulab.models import specification
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.study import Artifact, Comparison, Study
from gmulab.training.settings import Training


class Settings(StudySettings):
    models: dict[ModelName, Training]


def plan(settings, catalog):
    data = Task("data", "blobs", "gmulab.studies.toy_data:blobs")
    workload = runs.Workload(rows=60, row_bytes=16, multiply_adds=400)
    measurements = []
    for model, training in settings.models.items():
        for seed in range(settings.seeds):
            run = runs.train(
                f"toy/{model}/seed{seed}",
                data,
                specification(model, width=8),
                training,
                derive_seed("blobs", seed),
                workload,
                pack="toy",
            )
            labels = {"dataset": "blobs", "model": model, "seed": seed}
            measurements.append(runs.evaluate(run, data, labels, workload, splits={"clean": "test"}, pack="toy"))
    table = Artifact("toy_table", "table", "gmulab.studies.toy_table:table", "Toy", "Accuracy on blobs.")
    return Study("Toy", measurements, [table], [Comparison("GMU against ResNet", "gmu_s", "tabular_resnet")])
