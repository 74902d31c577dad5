"""Settings and tasks that the separability studies and the bridge share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from gmulab.engine.calls import call
from gmulab.engine.task import Cost, Name, Task
from gmulab.strict import StrictModel


def _increasing(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if not values or list(values) != sorted(set(values)):
        raise ValueError("give at least one value, in increasing order and with no repeats")
    return values


increasing = AfterValidator(_increasing)
Sizes = Annotated[tuple[PositiveInt, ...], increasing]
Ridges = Annotated[tuple[NonNegativeFloat, ...], increasing]
Activations = Annotated[
    tuple[Literal["relu", "leaky_relu", "elu", "gelu", "quadratic"], ...],
    Field(min_length=1),
    AfterValidator(lambda names: tuple(dict.fromkeys(names))),
]


class Union(StrictModel):
    """Random subspaces, with `per_class` training points from each."""

    dimension: int = Field(ge=2)
    rank: PositiveInt
    classes: int = Field(ge=2)
    noise: NonNegativeFloat = 0.0
    per_class: int = Field(ge=4)

    @model_validator(mode="after")
    def _leaves_room(self) -> "Union":
        if self.rank >= self.dimension:
            raise ValueError(f"the rank, {self.rank}, must be below the dimension, {self.dimension}")
        return self

    @property
    def rows(self) -> int:
        return self.classes * self.per_class

    @property
    def coordinates(self) -> dict[str, Any]:
        return self.model_dump(exclude={"per_class"})

    @property
    def name(self) -> str:
        return f"d{self.dimension}_r{self.rank}_K{self.classes}_noise{self.noise:g}"

    def varied(self, **changes: Sequence[Any]) -> list["Union"]:
        """The distinct unions that differ from this one in one of the listed values."""
        changed = ({**self.model_dump(), key: value} for key, values in changes.items() for value in values)
        return list(dict.fromkeys(Union(**fields) for fields in changed))

    def data(self, seed: int, unit_norm: bool = False) -> Task:
        drawing = call(f"{__package__}.samples:union", **self.model_dump(), seed=seed, unit_norm=unit_norm)
        return Task("data", Name("subspaces", self.name, seed=seed), drawing, stored=False)


def sampled(source: Task, per_class: int, seed: int, unit_norm: bool = False) -> Task:
    """Flat vectors drawn from the dataset `source`."""
    drawing = call(f"{__package__}.samples:sample", per_class=per_class, seed=seed, unit_norm=unit_norm)
    return Task("data", source.name._replace(seed=seed), drawing, {"data": source}, stored=False)


def probe_cost(rows: int, classes: int, widths: Sequence[int], fits: int = 1) -> Cost:
    """The estimated cost of fitting `fits` linear probes at each of `widths`.

    A fit whitens the features, makes a few hundred passes over them, and builds a preconditioner for each class.
    """
    seconds = fits * sum(0.02 + rows * (classes * (width + 40) + width**2 / 500) / 2e7 for width in widths)
    megabytes = 1500 + 8 * max(widths) * (6 * rows + (2 * classes + 6) * max(widths)) // 10**6
    return Cost(seconds, None, megabytes)
