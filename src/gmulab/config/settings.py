"""The keys of config/config.yaml, and the field types that studies share."""

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, ValidationInfo, WrapValidator

from gmulab.engine.resources import Machine, one_or_several
from gmulab.errors import did_you_mean
from gmulab.models.catalogue import catalog, catalogue
from gmulab.models.entries import EntryName, Layer, Model
from gmulab.seeds import seeds_of
from gmulab.strict import StrictModel


def one_of(what: str, known: Callable[[], Collection[str]] | None = None) -> AfterValidator:
    """Accept the names that `known` gives, or else those that the validation context lists under `what`."""

    def check(name: str, info: ValidationInfo) -> str:
        names = known() if known else (info.context or {}).get(what, [name])
        if name not in names:
            raise ValueError(f'unknown {what} "{name}"{did_you_mean(name, names)}')
        return name

    return AfterValidator(check)


def distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    repeated = [value for value in values if values.count(value) > 1]
    if repeated:
        raise ValueError(f'"{getattr(repeated[0], "setting", repeated[0])}" is listed twice')
    return values


def models_for(what: Literal["tables", "images"]) -> AfterValidator:
    """Accept models whose inputs are `what`."""

    def check(models: tuple[str, ...]) -> tuple[str, ...]:
        for name in models:
            if len(catalog()[name].example) != {"tables": 1, "images": 3}[what]:
                raise ValueError(f'the model "{name}" does not take {what}')
        return models

    return AfterValidator(check)


def _count_or_list(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        seeds = validate(value)
    except ValueError:
        seeds = 0
    if not seeds or (seeds if isinstance(seeds, int) else min(seeds)) < 0:
        raise ValueError(f"it cannot be {value!r}. Give a count, such as 3, or a list of seeds, such as [0, 7]")
    return seeds if isinstance(seeds, int) else distinct(seeds)


DatasetName = Annotated[str, one_of("dataset")]
ModelName = Annotated[str, one_of("model", catalog)]
LayerName = Annotated[str, one_of("layer", lambda: catalogue().layers)]
InstalledStudy = Annotated[str, one_of("installed study")]
DatasetNames = Annotated[tuple[DatasetName, ...], one_or_several, AfterValidator(distinct)]
ModelNames = Annotated[tuple[ModelName, ...], one_or_several, AfterValidator(distinct)]
Seeds = Annotated[int | tuple[int, ...], WrapValidator(_count_or_list)]
# YAML reads a key with nothing under it as null.
_may_be_blank = BeforeValidator(lambda entries: entries or {})


class StudySettings(StrictModel):
    """The base of each study's settings. Without its own `seeds` or `pack_seconds`, a study has the scale's."""

    seeds: Seeds = 1
    pack_seconds: PositiveFloat | None = None

    @property
    def seed_list(self) -> Sequence[int]:
        return seeds_of(self.seeds)


class Settings(Machine):
    """docs/configuration.md describes each key."""

    scale: str
    description: str = ""
    seeds: Seeds
    pack_seconds: PositiveFloat = 120
    only: Annotated[tuple[Annotated[str, one_of("study")], ...], one_or_several] = ()
    exclude: DatasetNames = ()
    layers: Annotated[dict[EntryName, Layer | None], _may_be_blank] = Field(default_factory=dict)
    models: Annotated[dict[EntryName, Model | None], _may_be_blank] = Field(default_factory=dict)
    # Each entry of these two is checked by its own model.
    datasets: dict[str, dict[str, Any]] = Field(default_factory=dict)
    studies: dict[Annotated[str, one_of("study")], dict[str, Any]] = Field(default_factory=dict)
