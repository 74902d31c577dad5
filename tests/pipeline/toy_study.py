"""A study small enough to run many times. The pipeline tests add it to a project as a user would, as toy.py."""

from gmulab.config.settings import ModelName, StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Name, Task
from gmulab.seeds import derive_seed
from gmulab.studies import runs
from gmulab.studies.study import Artifact, Comparison, Study
from gmulab.training.settings import Training


class Settings(StudySettings):
    models: dict[ModelName, Training]


def plan(settings, catalog):
    data = Task("data", Name(dataset="blobs"), call("toy_data:blobs"))
    workload = runs.Workload(rows=60, row_bytes=16, multiply_adds=400)
    measurements = []
    for model, training in settings.models.items():
        for seed in settings.seed_list:
            name, network = Name("toy", "blobs", model, seed), runs.network(model, 8)
            run = runs.train(name, data, network, training, derive_seed("blobs", seed), workload)
            labels = {"dataset": "blobs", "model": model, "seed": seed}
            measurements.append(runs.evaluate(run, data, labels, workload, splits={"clean": "test"}))
    artifact = Artifact("toy_table", "table", call(table), "Toy", "Accuracy on blobs.")
    return Study("Toy", measurements, [artifact], [Comparison("GMU against ResNet", "gmu_s", "tabular_resnet")])


def table(results):
    from gmulab.report.content import Table, select
    from gmulab.report.grids import grid

    cells = select(results.summary(), metric="accuracy")
    return Table({"": grid(cells, "dataset", "model", digits=3)}, cells)
