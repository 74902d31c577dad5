"""Networks by name. The entries are in catalog/*.yaml, and listing them does not import torch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, NotRequired

import yaml
from pydantic import PositiveInt, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from gmulab.errors import GmulabError, did_you_mean

if TYPE_CHECKING:
    from torch import nn

__all__ = ["build"]


@with_config(extra="forbid")
class Entry(TypedDict):
    """One model of the catalogue. docs/extending.md describes each key."""

    builder: str
    options: dict[str, Any]
    example: list[PositiveInt]
    outputs: NotRequired[PositiveInt]
    role: Literal["baseline", "gmu", "control", "candidate"]
    label: str


class Specification(TypedDict):
    """The JSON from which a job builds a network."""

    builder: str
    options: dict[str, Any]


@cache
def catalog() -> dict[str, Entry]:
    entries: dict[str, Entry] = {}
    validate = TypeAdapter(Entry).validate_python
    for file in sorted((Path(__file__).parent / "catalog").glob("*.yaml")):
        for name, keys in yaml.safe_load(file.read_text("utf-8")).items():
            if name in entries:
                raise GmulabError(f'{file}: there is already a model "{name}". Choose another name.')
            try:
                entries[name] = validate({"options": {}, "role": "candidate", "label": name, **(keys or {})})
            except ValidationError as error:
                problem = error.errors()[0]
                key = ".".join(map(str, problem["loc"]))
                hint = did_you_mean(key, Entry.__annotations__) if problem["type"] == "extra_forbidden" else ""
                raise GmulabError(f'{file}: "{name}.{key}": {problem["msg"]}{hint}') from None
    return entries


def specification(name: str, **options: Any) -> Specification:
    """The model `name`, with `options` laid over the catalogue's."""
    if name not in catalog():
        raise GmulabError(f'unknown model "{name}"{did_you_mean(name, catalog())}')
    return {"builder": catalog()[name]["builder"], "options": {**catalog()[name]["options"], **options}}


def build(name: str, input_shape: Sequence[int], classes: int, **options: Any) -> "nn.Module":
    """The network `name` at the paper's size, for inputs shaped (features,) or (channels, height, width)."""
    model = specification(name, **options)
    return resolve_name(model["builder"])(tuple(input_shape), classes, **model["options"])
