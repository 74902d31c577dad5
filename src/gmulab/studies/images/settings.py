"""The settings that the image studies share. docs/vision.md describes each key."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from gmulab.config.settings import DatasetName, ModelNames, Seeds, models_for
from gmulab.strict import StrictModel
from gmulab.training.settings import Training


class Augmentation(StrictModel):
    rotation: float = Field(default=0, ge=0, le=180)
    shift: float = Field(default=0, ge=0, lt=1)
    probability: float = Field(default=0.5, ge=0, le=1)


class Adaptation(StrictModel):
    momentum: float = Field(default=0.9, gt=0, le=1)
    batch_size: int = Field(default=200, ge=2)
    rows: int | None = Field(default=None, ge=2)


ImageModels = Annotated[ModelNames, Field(min_length=1), models_for("images")]


class Setup(StrictModel):
    """How networks are trained and tested on one dataset."""

    dataset: DatasetName
    width: PositiveInt | None = None
    training: Training = Training()
    train_rows: int | None = Field(default=None, ge=2)
    test_rows: int | None = Field(default=None, ge=2)
    held_out: int | None = Field(default=None, ge=2)
    crop: PositiveInt | None = None
    augmentation: Augmentation = Augmentation()


class Shifted(Setup):
    """A setup with corrupted test sets: the `released` ones if it names any, and otherwise those of `suite`."""

    suite: Literal["mnist", "cifar", "imagenet"] | None = None
    released: DatasetName | None = None
    corruptions: tuple[str, ...] | None = None
    spread_severities: bool = False

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        if self.corruptions and not (self.suite or self.released):
            raise ValueError('"corruptions" needs a "suite" to generate them from, or a "released" set')
        if self.suite == "imagenet" and self.corruptions is None:
            raise ValueError('the suite "imagenet" is not in the paper, so list its "corruptions"')
        if self.held_out and self.released:
            raise ValueError('a "released" set is made from the test images, so with "held_out" set it to null')
        if self.spread_severities and self.released:
            raise ValueError('"spread_severities" applies to regenerated corruptions, so set "released" to null')
        return self


class Experiment(Shifted):
    models: ImageModels
    adaptation: Adaptation | None = Adaptation()
    seeds: Seeds | None = None
