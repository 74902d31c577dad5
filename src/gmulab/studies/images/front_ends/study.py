"""The settings and the plan of the study `front_ends`."""

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.engine.task import Task
from gmulab.studies.images.arm_plans import Arm, ArmBench, ArmExperiment, labels_of
from gmulab.studies.study import Artifact, Catalog, Study


class FrontEnd(Arm):
    """With `textured`, the arm is also run on images with a textured background, in which no patch is blank."""

    textured: bool = False


class Settings(StudySettings):
    # A scale leaves the study out by setting this to null.
    experiment: ArmExperiment | None
    arms: dict[str, FrontEnd | None]


def plan(settings: Settings, catalog: Catalog) -> Study:
    arms = {name: arm for name, arm in settings.arms.items() if arm}
    measurements: list[Task] = []
    if settings.experiment:
        blank = ArmBench(settings.experiment, catalog)
        texture = ArmBench(settings.experiment, catalog, ("textured", call(f"{__package__}.texture:textured")))
        measurements += blank.scores(arms, settings.seed_list)
        measurements += texture.scores({name: arm for name, arm in arms.items() if arm.textured}, settings.seed_list)
    labels = labels_of(arms)
    sweep = [
        (name, arm.dither) for name, arm in arms.items() if arm.model == "normalized_cnn" and arm.dither is not None
    ]
    artifacts = [
        Artifact(
            "front_ends_mechanism",
            "figure",
            call(f"{__package__}.artifacts:mechanism", labels=labels, sweep=sweep),
            "Where the robustness comes from",
            "Accuracy on corrupted images. On the left, the control's dither is varied. On the right is every first "
            "layer and augmentation. Filled marks have a blank background, and hollow ones a textured one, on which "
            "only some were run. The control is an ordinary convolution on normalised patches, and dither is faint "
            "noise added to them.",
        ),
        Artifact(
            "front_ends",
            "table",
            call("gmulab.studies.images.arms:scores", labels=labels),
            "First layers and augmentations",
            "The control is an ordinary convolution on normalised patches, and dither is faint noise added to them. "
            "Every network has the same training and keeps its last epoch.",
        ),
    ]
    return Study("Front ends", measurements, artifacts)
