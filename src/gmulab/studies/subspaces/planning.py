"""Settings and tasks that the separability studies and the bridge share."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt, model_validator

from gmulab.data.strict import StrictModel
from gmulab.engine.task import Cost, Task

# Work shorter than this shares one job with the rest of its study.
SHORT_SECONDS = 60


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
        params = {**self.model_dump(), "seed": seed, "unit_norm": unit_norm}
        function = "gmulab.studies.subspaces.samples:union"
        return Task("data", f"subspaces/{self.name}/seed{seed}", function, params, stored=False)


def sample(source: Task, per_class: int, seed: int, unit_norm: bool = False) -> Task:
    """Flat vectors drawn from the dataset `source`."""
    params = {"per_class": per_class, "seed": seed, "unit_norm": unit_norm}
    function = "gmulab.studies.subspaces.samples:sample"
    return Task("data", f"{source.name}/sample/seed{seed}", function, params, {"data": source}, stored=False)


def probe_cost(rows: int, classes: int, widths: Sequence[int], fits: int = 1) -> Cost:
    """Whitening, a few hundred passes over the features, and a preconditioner for each class."""
    seconds = fits * sum(0.02 + rows * (classes * (width + 40) + width**2 / 500) / 2e7 for width in widths)
    megabytes = 1500 + 8 * max(widths) * (6 * rows + (2 * classes + 6) * max(widths)) // 10**6
    return Cost(seconds, None, megabytes)


def pack_name(study: str, group: str, seconds: float) -> str:
    """The pack of a `group` of tasks that take `seconds` in all."""
    return study if seconds < SHORT_SECONDS else f"{study}/{group}"


def training_pack(group: str, seconds: float) -> str:
    """Like `pack_name`, but short runs of all these studies share a job, since an optimiser takes seconds to import."""
    return "subspace_networks" if seconds < SHORT_SECONDS else group


def probe_task(
    name: str,
    data: Task,
    labels: Mapping[str, Any],
    cost: Cost,
    pack: str,
    coordinates: Mapping[str, Any],
    **params: Any,
) -> Task:
    """Probe `data` at several widths. `params` go to `probing.probe_widths`."""
    function, params = "gmulab.studies.subspaces.probing:probe_widths", {**params, "coordinates": coordinates}
    return Task("measure", name, function, params, {"data": data}, labels=labels, cost=cost, pack=pack)
