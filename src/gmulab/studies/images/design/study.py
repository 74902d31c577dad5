"""The settings and the plan of the study `design`. docs/robust-layers.md describes it."""

from pydantic import Field

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Task
from gmulab.studies.images.arm_plans import Arm, ArmBench, ArmExperiment, labels_of
from gmulab.studies.study import Artifact, Catalog, Study


class Search(ArmExperiment):
    """An experiment with `arms` of its own, which never sees the test images."""

    held_out: int = Field(ge=2)
    arms: dict[str, Arm | None]


class Settings(StudySettings):
    # A scale leaves an experiment or an arm out by setting it to null.
    experiments: dict[str, Search | None]


def plan(settings: Settings, catalog: Catalog) -> Study:
    measurements: list[Task] = []
    all_arms: dict[str, Arm] = {}
    for search in filter(None, settings.experiments.values()):
        arms = {name: arm for name, arm in search.arms.items() if arm}
        measurements += ArmBench(search, catalog).scores(arms, settings.seed_list)
        all_arms |= arms
    table = Artifact(
        "design",
        "table",
        call("gmulab.studies.images.arms:scores", labels=labels_of(all_arms)),
        "Candidate designs, on held-out training images",
        "These scores chose the leaderboard's augmentations and gain control's scale, so they are no test of either.",
    )
    return Study("Choosing a design", measurements, [table], idle=True)
