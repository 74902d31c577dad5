"""The settings and the plan of the study `robust_layer`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated

from pydantic import Field, NonNegativeInt

from gmulab.config.settings import StudySettings, one_of
from gmulab.strict import StrictModel
from gmulab.engine.calls import call, hook
from gmulab.engine.task import Task
from gmulab.errors import GmulabError, did_you_mean
from gmulab.models import catalog as models
from gmulab.studies.images.bench import CLEAN, Bench, ShiftedBench
from gmulab.studies.images.settings import Shifted
from gmulab.studies.study import Artifact, Catalog, Study



class Arm(StrictModel):
    """`layer` is a key of each experiment's `layers`."""

    label: str
    layer: str
    "gmulab.training.noise:augmix": bool = False


class Experiment(Shifted):
    """`corrupted_rows` replaces `test_rows` for the corrupted sets. `most_seeds` limits the arms that it names."""

    layers: dict[str, Annotated[str, one_of("model", models)]]
    corrupted_rows: int | None = Field(default=None, ge=2)
    most_seeds: dict[str, NonNegativeInt] = Field(default_factory=dict)


class Settings(StudySettings):
    # A scale leaves an experiment or an arm out by setting it to null.
    experiments: dict[str, Experiment | None]
    arms: dict[str, Arm | None]


def plan(settings: Settings, catalog: Catalog) -> Study:
    arms = {name: arm for name, arm in settings.arms.items() if arm}
    experiments = [each for each in settings.experiments.values() if each]
    measurements = [task for each in experiments for task in _measurements(each, arms, settings.seed_list, catalog)]
    labels = [(name, arm.label) for name, arm in arms.items()]
    caption = "On each dataset, every network has the same training and keeps its last epoch."
    glance = call("gmulab.studies.images.summary:summary", labels=labels, datasets=[each.dataset for each in experiments])
    artifacts = [
        Artifact("robust_layer_summary", "figure", glance, "Gain control beside other first layers", caption),
        Artifact(
            "robust_layer",
            "table",
            call("gmulab.studies.images.arms:scores", labels=labels),
            "Gain control under each corruption",
            f"Each row names a first layer, and any augmentation. Gain control is GainControlConv2d. {caption}",
        ),
    ]
    return Study("A better first layer", measurements, artifacts)


def _measurements(
    experiment: Experiment, arms: Mapping[str, Arm], seeds: Sequence[int], catalog: Catalog
) -> Iterator[Task]:
    bench, rows = Bench(experiment, catalog), experiment.corrupted_rows or experiment.test_rows
    shifted = ShiftedBench(experiment.model_copy(update={"test_rows": rows}), catalog)
    for name, arm in arms.items():
        if arm.layer not in experiment.layers:
            known = did_you_mean(arm.layer, experiment.layers)
            raise GmulabError(f'the arm "{name}" has the unknown layer "{arm.layer}"{known}')
        model, augmenting = experiment.layers[arm.layer], hook("gmulab.training.noise:augmix") if arm.augmix else None
        for seed in seeds[: experiment.most_seeds.get(name)]:
            run = bench.train(model, seed, name=name, selection="last_epoch", augmenting=augmenting)
            yield bench.score(run, bench.clean, CLEAN)
            yield from (shifted.score(run, shifted.test_sets[setting], setting) for setting in shifted.corruptions)
