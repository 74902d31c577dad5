"""The settings and the plan of the study `vision`."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Self

from pydantic import model_validator

from gmulab.config.settings import StudySettings
from gmulab.engine.task import Task
from gmulab.models.roles import contests, role
from gmulab.seeds import seeds_of
from gmulab.studies.images.bench import ShiftedBench
from gmulab.studies.images.settings import Experiment
from gmulab.studies.images.vision.artifacts import artifacts
from gmulab.studies.study import Catalog, Comparison, Study


class Settings(StudySettings):
    # A scale leaves an experiment out by setting it to null.
    experiments: dict[str, Experiment | None]

    @model_validator(mode="after")
    def _one_experiment_a_dataset(self) -> Self:
        datasets = [experiment.dataset for experiment in self.experiments.values() if experiment]
        for dataset in datasets:
            if datasets.count(dataset) > 1:
                raise ValueError(f'two experiments use the dataset "{dataset}", so their scores would be confused')
        return self


def plan(settings: Settings, catalog: Catalog) -> Study:
    chosen = {key: (each, ShiftedBench(each, catalog)) for key, each in settings.experiments.items() if each}
    seeds = {key: seeds_of(each.seeds or settings.seeds) for key, (each, _) in chosen.items()}
    return Study(
        "Images",
        [task for key, each in chosen.items() for task in measurements(*each, seeds[key])],
        artifacts(chosen, [key for key in settings.experiments if key not in chosen], seeds),
        [comparison for each in chosen.values() for comparison in comparisons(*each)],
    )


def measurements(experiment: Experiment, bench: ShiftedBench, seeds: Sequence[int]) -> Iterator[Task]:
    """One task for each run and test set, so that a new corruption costs nothing but its own scores."""
    for model, seed in product(experiment.models, seeds):
        run = bench.train(model, seed)
        for setting, data in bench.test_sets.items():
            yield bench.score(run, data, setting)
            if experiment.adaptation:
                yield bench.score_adapted(run, data, setting, experiment.adaptation)


def comparisons(experiment: Experiment, bench: ShiftedBench) -> Iterator[Comparison]:
    """Table 8's one-sided tests, with one pair for each corruption. Each pair of roles is a family for Holm's rule."""
    if len(bench.corruptions) < 2:
        return
    where = {"dataset": [experiment.dataset], "setting": bench.corruptions}
    for a, b in contests(experiment.models):
        family = re.sub("[Gg]mu", "GMU", f"{role(a).capitalize()} against {role(b)}")
        for metric, suffix in (("accuracy", ""), ("accuracy_tta", ", adapted")):
            name = f"{experiment.dataset}: {a} against {b}{suffix}"
            yield Comparison(name, a, b, metric, ("setting",), where, "greater", family=family)
