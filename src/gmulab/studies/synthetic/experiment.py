"""The settings behind one table or figure."""

import math
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from gmulab.config.claims import wildcard
from gmulab.config.settings import Seeds, distinct
from gmulab.strict import StrictModel
from gmulab.studies.synthetic.networks import NetworkName
from gmulab.studies.synthetic.rows import Row
from gmulab.training.settings import Training

RowKind = TypeVar("RowKind", bound=Row)
TrainSize = Annotated[int, Field(ge=2)]


class Unit(StrictModel):
    """The options of `gmulab.nn.GMU` that Appendix F.1 sets for each task."""

    bias: bool = True
    normalize: bool = False
    constant: bool = False
    activation: Literal["exp", "neglog", "sqrt", "identity"] = "exp"


class Experiment(StrictModel, Generic[RowKind]):
    """Every model on every row. docs/synthetic.md describes each key."""

    rows: tuple[RowKind, ...]
    models: tuple[NetworkName, ...]
    unit: Unit = Unit()
    standardize: bool = False
    width: PositiveInt = 512
    train_size: TrainSize = 500
    validation_size: PositiveInt = 500
    test_size: PositiveInt = 3500
    training: Training
    min_steps: NonNegativeInt = 0
    max_steps: PositiveInt | None = None
    most_seeds: dict[str, PositiveInt] = Field(default_factory=dict)
    converged_linear: bool = False
    class_pca: bool = False

    @field_validator("rows", "models", "train_sizes", "widths", check_fields=False)
    @classmethod
    def _distinct(cls, values: tuple[Any, ...]) -> tuple[Any, ...]:
        return distinct(values)

    def points(self) -> list[dict[str, int]]:
        """The training sizes, and any widths other than `width`, at which to run."""
        return [{"train_size": self.train_size}]

    def training_for(self, n: int) -> Training:
        """The training settings for `n` rows, with the epochs adjusted to give between `min_steps` and `max_steps`.

        Without a minimum, a small training set would also get very few steps of training.
        """
        usual = self.training
        batches = math.ceil(n / self.training.batch_size)
        epochs = max(math.ceil(self.min_steps / batches), usual.epochs)
        epochs = min(epochs, math.ceil(self.max_steps / batches)) if self.max_steps else epochs
        probes = usual.search_epochs and math.ceil(usual.search_epochs * epochs / usual.epochs)
        return usual.model_copy(update={"epochs": epochs, "search_epochs": probes})

    def seed_limit(self, name: str) -> float:
        """How many seeds `most_seeds` allows for `name`, which is either a model or a row's setting."""
        return min((most for key, most in self.most_seeds.items() if wildcard(key).fullmatch(name)), default=math.inf)


class Part(Experiment[RowKind], Generic[RowKind]):
    """One of a study's several experiments. Its own `seeds`, if it has any, replace the study's."""

    seeds: Seeds | None = None


class Sweep(Part[RowKind], Generic[RowKind]):
    """An experiment repeated at each of `train_sizes`, and at each of `widths` with `train_size` rows."""

    train_sizes: tuple[TrainSize, ...] = Field(min_length=1)
    widths: tuple[PositiveInt, ...] = ()

    def points(self) -> list[dict[str, int]]:
        swept = [(n, self.width) for n in self.train_sizes] + [(self.train_size, width) for width in self.widths]
        return [{"train_size": n, "width": width} for n, width in dict.fromkeys(swept)]
