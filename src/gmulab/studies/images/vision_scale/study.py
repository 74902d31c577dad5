"""The settings and the plan of the study `vision_scale`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Self

from pydantic import PositiveInt, model_validator

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Task
from gmulab.models.roles import role
from gmulab.studies.images.bench import CLEAN, CONTROL, RULE, ShiftedBench
from gmulab.studies.images.settings import ImageModels, Shifted
from gmulab.studies.study import Artifact, Catalog, Study


class Sweep(Shifted):
    """Two sweeps: each of `widths` at the epochs that `training` gives, and each of `epochs` at the width `width`."""

    models: ImageModels
    width: PositiveInt = 64
    widths: tuple[PositiveInt, ...] = ()
    epochs: tuple[PositiveInt, ...] = ()

    @model_validator(mode="after")
    def _starts_with_a_baseline(self) -> Self:
        if len(self.models) < 2 or role(self.models[0]) != "baseline":
            raise ValueError('"models" must start with a baseline, and name a model to set against it')
        return self

    def sizes(self) -> list[tuple[int, int]]:
        """The distinct (width, epochs) pairs of both sweeps."""
        wider = {(width, self.training.epochs) for width in (self.width, *self.widths)}
        return sorted(wider | {(self.width, epochs) for epochs in self.epochs})


class Settings(StudySettings):
    # A scale leaves an experiment out by setting it to null.
    experiments: dict[str, Sweep | None]


def plan(settings: Settings, catalog: Catalog) -> Study:
    sweeps = [each for each in settings.experiments.values() if each]
    layouts = [
        {"dataset": each.dataset, "models": each.models, "width": each.width, "epochs": each.training.epochs}
        for each in sweeps
    ]
    title = "The gain over the baseline at other widths and training lengths"
    return Study(
        "Images at other scales",
        [task for each in sweeps for task in _measurements(each, settings.seed_list, catalog)],
        [
            Artifact(
                "vision_scale",
                "figure",
                call(f"{__package__}.figure:gains", layouts=layouts),
                title,
                f"{CONTROL} {RULE}",
            )
        ],
    )


def _measurements(sweep: Sweep, seeds: Sequence[int], catalog: Catalog) -> Iterator[Task]:
    for width, epochs in sweep.sizes():
        training = sweep.training.model_copy(update={"epochs": epochs})
        bench = ShiftedBench(sweep.model_copy(update={"width": width, "training": training}), catalog)
        for model, seed in product(sweep.models, seeds):
            run = bench.train(model, seed, name=f"{model}_width{width}_epochs{epochs}")
            for setting in (CLEAN, *bench.corruptions):
                score = bench.score(run, bench.test_sets[setting], setting)
                yield replace(score, labels={**score.labels, "model": model, "width": width, "epochs": epochs})
