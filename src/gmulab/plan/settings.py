"""The keys of config/config.yaml, and the field types that studies share."""

import os
import pkgutil
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationInfo

from gmulab.closed import Closed
from gmulab.errors import did_you_mean
from gmulab.models import catalog
from gmulab.plan.code import PACKAGE


def among(what: str, known: Callable[[], Collection[str]] | None = None) -> AfterValidator:
    """Accept the names that `known` gives, or else those that the validation context lists under `what`."""

    def check(name: str, info: ValidationInfo) -> str:
        names = known() if known else (info.context or {}).get(what, [name])
        if name not in names:
            raise ValueError(f'unknown {what} "{name}"{did_you_mean(name, names)}')
        return name

    return AfterValidator(check)


def distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f'"{getattr(repeated[0], "setting", repeated[0])}" is listed twice')
    return values


def taking(what: Literal["tables", "images"]) -> AfterValidator:
    """Accept models whose inputs are `what`."""

    def check(models: tuple[str, ...]) -> tuple[str, ...]:
        for name in models:
            if len(catalog()[name]["example"]) != {"tables": 1, "images": 3}[what]:
                raise ValueError(f'the model "{name}" does not take {what}')
        return models

    return AfterValidator(check)


@cache
def _installed_studies() -> list[str]:
    return [module.name for module in pkgutil.iter_modules([str(PACKAGE / "studies")])]


# `--config only=vision` means the same as `only: [vision]`.
_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

DatasetName = Annotated[str, among("dataset")]
ModelName = Annotated[str, among("model", catalog)]
# A project may leave a study's file out of config/studies, and keep the claims that refer to it.
InstalledStudy = Annotated[str, among("study", _installed_studies)]
DatasetNames = Annotated[tuple[DatasetName, ...], _listed, AfterValidator(distinct)]
ModelNames = Annotated[tuple[ModelName, ...], _listed, AfterValidator(distinct)]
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
    only: Annotated[tuple[Annotated[str, among("study")], ...], _listed] = ()
    exclude: DatasetNames = ()
    mirrors: Annotated[tuple[str, ...], _listed] = ()
    downloads: str = "downloads"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt = 1
    checkpoint_seconds: PositiveFloat = 300
    cluster: Cluster = Cluster()
    # Each entry of these two is checked by its own model.
    datasets: dict[str, dict[str, Any]] = Field(default_factory=dict)
    studies: dict[Annotated[str, among("study")], dict[str, Any]] = Field(default_factory=dict)


def mirror_folders(configured: Iterable[str]) -> list[str]:
    """The folders in GMULAB_MIRRORS, and then those of the config key."""
    return [folder for folder in (*os.environ.get("GMULAB_MIRRORS", "").split(os.pathsep), *configured) if folder]
