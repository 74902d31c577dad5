"""What GMU networks cost: the inference times and parameter counts of the GMU paper's Tables 14 to 16."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import NonNegativeInt, PositiveInt

from gmulab.config.settings import StudySettings, among
from gmulab.engine.task import Task
from gmulab.models import specification
from gmulab.studies.cost.networks import IMAGES, TABLES, Networks, counted
from gmulab.studies.runs import Workload
from gmulab.studies.study import Artifact, Catalog, Study


class Settings(StudySettings):
    rounds: PositiveInt
    tables: tuple[Annotated[str, among("row of Table 14", TABLES.keys)], ...] = tuple(TABLES)
    table_batch: PositiveInt
    image_batches: dict[Annotated[str, among("row of Table 15", IMAGES.keys)], NonNegativeInt]


def plan(settings: Settings, catalog: Catalog) -> Study:
    def timing(dataset: str, networks: Networks, batch: Sequence[int], classes: int, multiply_adds: float) -> Task:
        return Task(
            "measure",
            f"cost/time/{dataset}",
            "gmulab.studies.cost.measure:inference_times",
            # A list, because a task's parameters do not keep the order of their keys.
            {"networks": list(networks.items()), "batch": batch, "classes": classes, "rounds": settings.rounds},
            labels={"dataset": dataset},
            cost=Workload(batch[0], 0, multiply_adds).cost(len(networks) * (settings.rounds + 1), batch[0]),
            # One job, so that every row is timed on one machine.
            pack="cost",
        )

    tabular = {"Resnet": specification("tabular_resnet"), "GMU-Resnet": specification("gmu_s")}
    tasks = [
        timing(name, tabular, (settings.table_batch, width), classes, 2e6)
        for name, (width, classes) in TABLES.items()
        if name in settings.tables
    ]
    tasks += [
        timing(name, family.networks("CNN"), (batch, *family.input_shape), family.classes, family.multiply_adds)
        for name, family in IMAGES.items()
        if (batch := settings.image_batches.get(name))
    ]
    counts = {"rows": counted()}
    tasks.append(
        Task("measure", "cost/parameters", "gmulab.studies.cost.measure:parameter_counts", counts, pack="cost")
    )
    timed = (
        "Milliseconds a sample, on random inputs of each dataset's shape. The paper's times are from other hardware."
    )
    tables = {
        14: ("inference times on tables", timed),
        15: ("inference times on images", timed),
        16: ("parameter counts", "Counts include batch norm."),
    }
    artifacts = [
        Artifact(f"gmu_table{n}", "table", f"gmulab.studies.cost.tables:table{n}", f"Table {n}: {title}", caption)
        for n, (title, caption) in tables.items()
    ]
    return Study("Cost", tasks, artifacts)
