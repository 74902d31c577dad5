"""Settings from several files laid over one another, with errors that name the file and key at fault."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, RootModel, ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import DuplicateKeyError

from gmulab.engine.resources import SLURM_NAMES
from gmulab.errors import GmulabError, did_you_mean

Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Overlay:
    """The mapping `values`, found in `origin` under the keys `prefix`."""

    origin: str
    values: Mapping[str, Any]
    prefix: tuple[str, ...] = ()

    def under(self, *keys: str) -> "Overlay":
        values = self.values
        for depth, key in enumerate(keys, 1):
            values = {} if values.get(key) is None else values[key]
            if not isinstance(values, Mapping):
                raise GmulabError(f'{self.origin}: "{".".join(self.prefix + keys[:depth])}" must hold keys and values')
        return Overlay(self.origin, values, self.prefix + keys)

    def without(self, *keys: str) -> "Overlay":
        return Overlay(self.origin, {key: value for key, value in self.values.items() if key not in keys}, self.prefix)

    def depth(self, keys: Sequence[str | int]) -> int:
        """How many of the nested `keys` this overlay has."""
        value: Any = self.values
        for depth, key in enumerate(keys):
            if not isinstance(value, Mapping) or key not in value:
                return depth
            value = value[key]
        return len(keys)


def read_overlay(path: Path) -> Overlay:
    try:
        content = path.read_bytes()
        # Snakemake reads a --configfile with PyYAML too, so a value means the same in every file.
        values = yaml.load(content, yaml.CSafeLoader)
        _refuse_repeated_keys(content)
    except DuplicateKeyError as error:
        raise GmulabError(f"{path}, line {error.problem_mark.line + 1}: {error.problem}") from error
    except (OSError, ValueError, yaml.YAMLError, YAMLError) as error:
        raise GmulabError(f"{path}: {error}") from error
    if not isinstance(values, dict | None):
        raise GmulabError(f"{path}: the file must hold keys and values")
    return Overlay(str(path), with_names_as_written(values or {}, [path]))


def with_names_as_written(values: Mapping[str, Any], files: Sequence[Path]) -> Mapping[str, Any]:
    """`values`, which were read from `files`, with SLURM's names as those spell them. YAML reads 0123 as 83."""
    cluster = values.get("cluster")
    if not isinstance(cluster, Mapping):
        return values
    misread = [key for key in SLURM_NAMES if not isinstance(cluster.get(key), str | None)]
    if not misread:
        return values
    # This loader leaves every value as text.
    written = merged([Overlay(str(file), yaml.load(file.read_bytes(), yaml.CBaseLoader) or {}) for file in files])
    names = written.get("cluster", {})
    return merge(values, {"cluster": {key: names[key] for key in misread if key in names}})


@cache
def _refuse_repeated_keys(content: bytes) -> None:
    # PyYAML silently keeps the last of two keys, and so does ruamel's safe loader in a mapping that has `<<`.
    YAML(typ="rt").load(content)


def merge(base: Mapping[str, Any], overlay: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key. Anything else, a list included, is replaced."""
    result = dict(base)
    for key, value in overlay.items():
        both_mappings = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merge(result[key], value) if both_mappings else value
    return result


def merged(overlays: Sequence[Overlay]) -> dict[str, Any]:
    return reduce(merge, (overlay.values for overlay in overlays), {})


def differences(ours: Any, theirs: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Each nested `key` at which two settings differ, with both values."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for name in {**theirs, **ours}:
            yield from differences(ours.get(name), theirs.get(name), f"{key}.{name}" if key else str(name))
    elif ours != theirs:
        yield key, ours, theirs


def validate(model: type[Model], overlays: Sequence[Overlay], known: Mapping[str, Any] | None = None) -> Model:
    """`overlays`, later ones winning, as a `model`. `known` lists the valid names of datasets and studies."""
    try:
        return model.model_validate(merged(overlays), context=known)
    except ValidationError as error:
        raise GmulabError("\n".join(_explain(problem, model, overlays) for problem in error.errors())) from None


def _explain(problem: Mapping[str, Any], model: type[BaseModel], overlays: Sequence[Overlay]) -> str:
    keys = tuple(key for key in problem["loc"] if key != "[key]")
    # The last overlay that reaches deepest is the one whose value was used.
    overlay = max(
        reversed([overlay for overlay in overlays if overlay.values] or overlays),
        key=lambda overlay: overlay.depth(keys),
    )
    where = ".".join(map(str, overlay.prefix + keys))
    if problem["type"] == "extra_forbidden":
        return f'{overlay.origin}: unknown key "{where}"{did_you_mean(str(keys[-1]), _keys_at(model, keys[:-1]))}'
    if problem["type"] == "missing":
        return f'{overlay.origin}: the key "{where}" is missing'
    if problem["type"] == "value_error":
        return f'{overlay.origin}: "{where}": {problem["ctx"]["error"]}'
    return f'{overlay.origin}: "{where}" cannot be {problem["input"]!r}. {problem["msg"]}.'


def _keys_at(model: type[BaseModel], keys: Sequence[str | int]) -> set[str]:
    """The keys allowed under the nested `keys`, passing over list positions and the keys of plain mappings."""
    models = list(_models_in(model))
    for key in keys:
        annotations = [each.model_fields[str(key)].annotation for each in models if key in each.model_fields]
        models = [inner for annotation in annotations for inner in _models_in(annotation)] or models
    return {field.alias or name for each in models for name, field in each.model_fields.items()}


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if get_args(annotation):
        for argument in get_args(annotation):
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, RootModel):
        yield from _models_in(annotation.model_fields["root"].annotation)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
