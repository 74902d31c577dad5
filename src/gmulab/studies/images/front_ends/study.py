"""The settings and the plan of the study `front_ends`."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat

from gmulab.config.settings import StudySettings, one_of
from gmulab.strict import StrictModel
from gmulab.engine.calls import Call, call, hook
from gmulab.models import catalog as models
from gmulab.studies.images.bench import ShiftedBench
from gmulab.studies.images.settings import Shifted
from gmulab.studies.study import Artifact, Catalog, Study



class Noise(StrictModel):
    deviation: NonNegativeFloat
    contrast: float = Field(default=1, gt=0, le=1)


class Arm(StrictModel):
    """One way to build and train the network. With `textured`, it is also tried where no patch is blank."""

    label: str
    model: Annotated[str, one_of("model", models)]
    dither: NonNegativeFloat | None = None
    augmentation: Noise | Literal["augmix"] | None = None
    "gmulab.studies.images.front_ends.texture:textured": bool = False

    @property
    def hook(self) -> Call | None:
        if isinstance(self.augmentation, Noise):
            return hook("gmulab.training.noise:add_noise", **self.augmentation.model_dump())
        return hook("gmulab.training.noise:augmix") if self.augmentation else None


class Settings(StudySettings):
    # A scale leaves the study out by setting this to null.
    experiment: Shifted | None
    arms: dict[str, Arm | None]


def plan(settings: Settings, catalog: Catalog) -> Study:
    arms, measurements = {name: arm for name, arm in settings.arms.items() if arm}, []
    if setup := settings.experiment:
        blank, texture = ShiftedBench(setup, catalog), ShiftedBench(setup, catalog, ("textured", call("gmulab.studies.images.front_ends.texture:textured")))
        for seed in settings.seed_list:
            for name, arm in arms.items():
                options: dict[str, Any] = {} if arm.dither is None else {"dither": arm.dither}
                for bench in (blank, texture) if arm.textured else (blank,):
                    run = bench.train(
                        arm.model, seed, name=name, selection="last_epoch", augmenting=arm.hook, **options
                    )
                    measurements += [bench.score(run, data, setting) for setting, data in bench.test_sets.items()]
    labels = [(name, arm.label) for name, arm in arms.items()]
    sweep = [
        (name, arm.dither) for name, arm in arms.items() if arm.model == "normalized_cnn" and arm.dither is not None
    ]
    artifacts = [
        Artifact(
            "front_ends_mechanism",
            "figure",
            call("gmulab.studies.images.front_ends.artifacts:mechanism", labels=labels, sweep=sweep),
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
