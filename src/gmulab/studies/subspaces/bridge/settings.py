"""The keys of config/studies/bridge.yaml."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from gmulab.config.settings import DatasetNames, StudySettings
from gmulab.strict import StrictModel
from gmulab.studies.subspaces.planning import (
    Ridges,
    Sizes,
    Union,
    increasing,
)
from gmulab.training.settings import Training

Accuracy = Annotated[float, Field(gt=0, le=1)]


class Problems(StrictModel):
    """What is tried on one kind of data, and the test accuracies for which the needed size is reported."""

    random_widths: Sizes
    ridges: Ridges
    trained_widths: Sizes
    targets: Annotated[tuple[Accuracy, ...], increasing]
    training: Training


class Subspaces(Problems):
    union: Union
    ranks: Sizes
    classes: Sizes
    noises: Annotated[tuple[NonNegativeFloat, ...], increasing]

    def sweeps(self) -> dict[str, Any]:
        return {"rank": self.ranks, "classes": self.classes, "noise": self.noises}

    @model_validator(mode="after")
    def _all_possible(self) -> "Subspaces":
        self.union.varied(**self.sweeps())
        return self


class Images(Problems):
    datasets: DatasetNames
    per_class: PositiveInt
    order: PositiveInt
    svd_orders: Sizes
    # The widths at which training is repeated from the SVD initialiser.
    initialised_widths: Sizes

    @model_validator(mode="after")
    def _paired(self) -> "Images":
        if not set(self.initialised_widths) <= set(self.trained_widths):
            raise ValueError(
                "each of initialised_widths is compared with a random start, so it must be in trained_widths"
            )
        return self


class Settings(StudySettings):
    subspaces: Subspaces
    images: Images
