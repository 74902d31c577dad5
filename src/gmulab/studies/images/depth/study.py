"""The settings and the plan of the study `depth`."""

from pydantic import Field, PositiveFloat, PositiveInt

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.strict import StrictModel
from gmulab.studies.images.bench import CLEAN, ShiftedBench
from gmulab.studies.images.settings import ImageModels, Shifted
from gmulab.studies.study import Artifact, Catalog, Study


class Own(StrictModel):
    """Settings that override the experiment's for one group of networks."""

    width: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None


class Settings(StudySettings):
    # A scale leaves the study out by setting this to null.
    experiment: Shifted | None
    # Each group holds networks of about the same size, which are compared with the group's baseline.
    groups: dict[str, ImageModels]
    own: dict[str, Own] = Field(default_factory=dict)


def plan(settings: Settings, catalog: Catalog) -> Study:
    measurements = []
    if settings.experiment:
        for model, group in {model: group for group, models in settings.groups.items() for model in models}.items():
            bench = ShiftedBench(_adapted(settings.experiment, settings.own.get(group, Own())), catalog)
            for seed in settings.seed_list:
                run = bench.train(model, seed, selection="last_epoch")
                sets = bench.test_sets.items()
                measurements += [bench.score(run, data, name, parameters=name == CLEAN) for name, data in sets]
    table = Artifact(
        "depth",
        "table",
        call(f"{__package__}.tables:scores", groups=list(settings.groups.items())),
        "GMUs at any depth, and in attention",
        "The networks of a panel have the same training, and keep their last epoch. "
        "A gain is over the panel's baseline, with runs paired by seed. First, second and throughout say which "
        "convolutions are replaced.",
    )
    return Study("Depth and attention", measurements, [table])


def _adapted(experiment: Shifted, own: Own) -> Shifted:
    rate = own.learning_rate or experiment.training.learning_rate
    training = experiment.training.model_copy(update={"learning_rate": rate})
    return experiment.model_copy(update={"width": own.width or experiment.width, "training": training})
