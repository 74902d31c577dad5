"""GMUs beyond the first layer, and in attention, as the GMU paper's Appendix D proposes."""

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call, deferred_imports
from gmulab.studies.images.bench import CLEAN, ShiftedBench
from gmulab.studies.images.settings import ImageModels, Shifted
from gmulab.studies.study import Artifact, Catalog, Study

with deferred_imports():
    from gmulab.studies.images.depth.tables import scores


class Settings(StudySettings):
    # A scale leaves the study out by setting this to null.
    experiment: Shifted | None
    # Networks of about one size, whose baselines the others are set against.
    groups: dict[str, ImageModels]


def plan(settings: Settings, catalog: Catalog) -> Study:
    measurements = []
    if settings.experiment:
        bench = ShiftedBench(settings.experiment, catalog)
        for model in dict.fromkeys(model for models in settings.groups.values() for model in models):
            for seed in settings.seed_list:
                run = bench.train(model, seed, selection="last_epoch")
                sets = bench.test_sets.items()
                measurements += [bench.score(run, data, name, parameters=name == CLEAN) for name, data in sets]
    table = Artifact(
        "depth",
        "table",
        call(scores, groups=list(settings.groups.items())),
        "GMUs at any depth, and in attention",
        "Every network has the same training and keeps its last epoch. A gain is over the panel's baseline, with "
        "runs paired by seed.",
    )
    return Study("Depth and attention", measurements, [table])
