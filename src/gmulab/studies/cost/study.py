"""The settings and the plan of the study `cost`."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from gmulab.config.settings import StudySettings, one_of
from gmulab.engine.calls import call
from gmulab.engine.task import Name, Task
from gmulab.studies.cost.networks import IMAGES, TABLES, Networks, counted
from gmulab.studies.runs import Workload, network
from gmulab.studies.study import Artifact, Catalog, Study


class Settings(StudySettings):
    # This is large enough to pack all the tasks into one job, so that every row is timed on the same machine.
    pack_seconds: PositiveFloat | None = 1e6
    rounds: PositiveInt
    tables: tuple[Annotated[str, one_of("row of Table 14", TABLES.keys)], ...] = tuple(TABLES)
    table_batch: PositiveInt
    image_batches: dict[Annotated[str, one_of("row of Table 15", IMAGES.keys)], NonNegativeInt]


def plan(settings: Settings, catalog: Catalog) -> Study:
    def timing(dataset: str, networks: Networks, batch: Sequence[int], classes: int, multiply_adds: float) -> Task:
        # The networks are passed as a list, because a task's parameters do not keep the order of a dict's keys, and the
        # baseline must come first.
        timed = call(
            f"{__package__}.measure:inference_times",
            networks=[*networks.items()],
            batch=batch,
            classes=classes,
            rounds=settings.rounds,
        )
        cost = Workload(batch[0], 0, multiply_adds).cost(len(networks) * (settings.rounds + 1), batch[0])
        return Task("measure", Name("cost", dataset, "time"), timed, labels={"dataset": dataset}, cost=cost)

    tabular = {"Resnet": network("tabular_resnet"), "GMU-Resnet": network("gmu_s")}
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
    tasks.append(
        Task(
            "measure",
            Name("cost", model="parameters"),
            call(f"{__package__}.measure:parameter_counts", rows=counted()),
        )
    )
    timed = (
        "Milliseconds a sample, on random inputs of each dataset's shape. The paper's times are from other hardware."
    )
    tables = {
        14: (f"{__package__}.tables:table14", "inference times on tables", timed),
        15: (f"{__package__}.tables:table15", "inference times on images", timed),
        16: (f"{__package__}.tables:table16", "parameter counts", "Counts include batch norm."),
    }
    artifacts = [
        Artifact(f"gmu_table{n}", "table", call(function), f"Table {n}: {title}", caption)
        for n, (function, title, caption) in tables.items()
    ]
    return Study("Cost", tasks, artifacts)
