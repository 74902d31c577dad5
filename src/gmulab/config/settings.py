"""The keys of config/config.yaml, and the field types that studies share."""

import os
import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, ValidationInfo

from gmulab.data.strict import StrictModel
from gmulab.engine.code import PACKAGE
from gmulab.errors import did_you_mean
from gmulab.models import catalog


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
def study_modules() -> dict[str, str]:
    """Each study's module by name: those in gmulab.studies, or in one of its families, that define `plan`."""
    found = {"compare": "gmulab.compare.study"}
    for file in sorted((PACKAGE / "studies").rglob("*.py")):
        if re.search(rb"^def plan\(", file.read_bytes(), re.MULTILINE):
            parts = (file.parent if file.stem == "__init__" else file.with_suffix("")).relative_to(PACKAGE).parts
            found[parts[-1]] = ".".join(("gmulab", *parts))
    return found


# `--config only=vision` means the same as `only: [vision]`.
_listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

DatasetName = Annotated[str, among("dataset")]
ModelName = Annotated[str, among("model", catalog)]
# A project may leave a study's file out of config/studies, and keep the claims that refer to it.
InstalledStudy = Annotated[str, among("study", study_modules)]
DatasetNames = Annotated[tuple[DatasetName, ...], _listed, AfterValidator(distinct)]
ModelNames = Annotated[tuple[ModelName, ...], _listed, AfterValidator(distinct)]
_SlurmName = Annotated[str, Field(pattern=r"^[\w.,:@-]+$")]


class StudySettings(StrictModel):
    """The base of each study's settings. Without its own `seeds`, a study has the scale's."""

    seeds: PositiveInt = 1


class Cluster(StrictModel):
    """What jobs ask of SLURM."""

    account: _SlurmName | None = None
    partition: _SlurmName | None = None
    gpu_partition: _SlurmName | None = None
    gpu_type: _SlurmName | None = None
    cpu_only: bool = False
    gpu_evaluation: bool = False
    threads: PositiveInt = 4
    max_minutes: PositiveInt = 2880


class Settings(StrictModel):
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
