"""The keys of config/config.yaml, and the field types that studies share."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationInfo

from gmulab.closed import Closed
from gmulab.errors import did_you_mean
from gmulab.models import catalog


def _among(what: str) -> AfterValidator:
    """Accept the names that the validation context lists under `what`."""

    def check(name: str, info: ValidationInfo) -> str:
        known = catalog() if what == "model" else (info.context or {}).get(what, [name])
        if name not in known:
            raise ValueError(f'unknown {what} "{name}"{did_you_mean(name, known)}')
        return name

    return AfterValidator(check)


def _distinct(names: tuple[str, ...]) -> tuple[str, ...]:
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise ValueError(f'"{repeated[0]}" is listed twice')
    return names


# `--config only=vision` means the same as `only: [vision]`.
_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

DatasetName = Annotated[str, _among("dataset")]
ModelName = Annotated[str, _among("model")]
DatasetNames = Annotated[tuple[DatasetName, ...], _listed, AfterValidator(_distinct)]
ModelNames = Annotated[tuple[ModelName, ...], _listed, AfterValidator(_distinct)]
_SlurmName = Annotated[str, Field(pattern=r"^[\w.,:@-]+$")]


class StudySettings(Closed):
    """The base of each study's settings. Without its own `seeds`, a study has the scale's."""

    seeds: PositiveInt = 1


class Cluster(Closed):
    """What jobs ask of SLURM."""

    account: _SlurmName | None = None
    partition: _SlurmName | None = None
    gpu_partition: _SlurmName | None = None
    gpu_type: _SlurmName | None = None
    cpu_only: bool = False
    gpu_evaluation: bool = False
    threads: PositiveInt = 4
    max_minutes: PositiveInt = 2880


class Settings(Closed):
    """docs/configuration.md describes each key."""

    scale: str
    description: str = ""
    seeds: PositiveInt
    only: Annotated[tuple[Annotated[str, _among("study")], ...], _listed] = ()
    exclude: DatasetNames = ()
    mirrors: Annotated[tuple[str, ...], _listed] = ()
    downloads: str = "downloads"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt = 1
    checkpoint_seconds: PositiveFloat = 300
    cluster: Cluster = Cluster()
    # Each entry of these two is checked by its own model.
    datasets: dict[str, dict[str, Any]] = Field(default_factory=dict)
    studies: dict[Annotated[str, _among("study")], dict[str, Any]] = Field(default_factory=dict)
