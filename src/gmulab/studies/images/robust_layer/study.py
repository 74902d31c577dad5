"""The settings and the plan of the study `robust_layer`."""

from gmulab.config.settings import StudySettings
from gmulab.engine.calls import call
from gmulab.studies.images.arm_plans import Arm, ArmBench, ArmExperiment, labels_of
from gmulab.studies.study import Artifact, Catalog, Study


class Settings(StudySettings):
    # A scale leaves an experiment or an arm out by setting it to null.
    experiments: dict[str, ArmExperiment | None]
    arms: dict[str, Arm | None]


def plan(settings: Settings, catalog: Catalog) -> Study:
    arms = {name: arm for name, arm in settings.arms.items() if arm}
    experiments = [each for each in settings.experiments.values() if each]
    measurements = [task for each in experiments for task in ArmBench(each, catalog).scores(arms, settings.seed_list)]
    labels = labels_of(arms)
    caption = "On each dataset, every network has the same training and keeps its last epoch."
    glance = call(
        "gmulab.studies.images.summary:summary", labels=labels, datasets=[each.dataset for each in experiments]
    )
    scores = call("gmulab.studies.images.arms:scores", labels=labels)
    artifacts = [
        Artifact("robust_layer_summary", "figure", glance, "Gain control beside other first layers", caption),
        Artifact(
            "robust_layer",
            "table",
            scores,
            "Gain control under each corruption",
            f"Each row names a first layer, and any augmentation. Gain control is GainControlConv2d. {caption}",
        ),
    ]
    return Study("A better first layer", measurements, artifacts)
