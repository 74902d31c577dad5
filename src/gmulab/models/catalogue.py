"""The layers and models that have names: ours, and those that a project declares. Listing them imports no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from pydantic import ValidationError

from gmulab.errors import GmulabError, did_you_mean
from gmulab.models.entries import Layer, Model, Specification
from gmulab.references import in_project, is_ours, resolve

if TYPE_CHECKING:
    from torch import nn

# A user's layer "whiten" gives the models whiten_cnn, whiten_vgg16 and so on.
BACKBONES = ("cnn", "vgg16", "norb_cnn", "resnet18")
# The label and role of each model that has no entry in the catalogue, because no builder of ours makes it from scratch.
OTHER_MODELS = {
    "constant": ("Constant", "baseline"),
    "xgboost": ("XGBoost", "baseline"),
    "catboost": ("CatBoost", "baseline"),
    "tabm": ("TabM", "baseline"),
    "tabnet": ("TabNet", "baseline"),
    "autogluon": ("AutoGluon", "baseline"),
    "pretrained_linear": ("Linear head", "baseline"),
    "pretrained_gmu": ("GMU head", "gmu"),
}
_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Catalogue:
    layers: Mapping[str, Layer]
    models: Mapping[str, Model]


_declared: Catalogue | None = None


@cache
def shipped() -> Catalogue:
    layers = {name: Layer.model_validate(entry) for name, entry in _read(_FOLDER / "layers.yaml").items()}
    models: dict[str, Model] = {}
    for file in sorted((_FOLDER / "catalog").glob("*.yaml")):
        for name, entry in _read(file).items():
            if name in models:
                raise GmulabError(f'{file}: there is already a model "{name}". Choose another name.')
            models[name] = Model.model_validate(entry)
    return Catalogue(layers, models)


def declare(layers: Mapping[str, Any], models: Mapping[str, Any]) -> None:
    """Add a project's own `layers` and `models` to ours, in place of any that were declared before."""
    global _declared
    ours = shipped()
    own_layers = {name: Layer.model_validate(entry) for name, entry in layers.items() if entry}
    own_models = {name: Model.model_validate(entry) for name, entry in models.items() if entry}
    with_layers = {
        f"{name}_{backbone}": _with_layer(ours.models[backbone], name, layer.label or name)
        for name, layer in own_layers.items()
        for backbone in BACKBONES
    }
    taken_models = {*ours.models, *OTHER_MODELS}
    for kind, own, taken in (("layer", own_layers, ours.layers), ("model", with_layers | own_models, taken_models)):
        for name in own.keys() & set(taken):
            raise GmulabError(f'gmulab has its own {kind} "{name}". Give yours another name.')
    _declared = Catalogue({**ours.layers, **own_layers}, {**ours.models, **with_layers, **own_models})


def catalogue() -> Catalogue:
    """Our layers and models, and the project's. If `declare` has not been called, it reads config/config.yaml."""
    if _declared is None:
        file = Path("config/config.yaml")
        config = _read(file) if in_project() and file.is_file() else {}
        try:
            declare(config.get("layers") or {}, config.get("models") or {})
        except ValidationError as error:
            raise GmulabError(f"{file}: an entry under layers or models is wrong. {error}") from None
    return _declared or shipped()


def catalog() -> Mapping[str, Model]:
    return catalogue().models


def specification(name: str, **options: Any) -> Specification:
    """The model `name`, with `options` laid over the catalogue's."""
    if name not in catalog():
        raise GmulabError(f'unknown model "{name}"{did_you_mean(name, catalog())}')
    model = catalog()[name]
    options = {**model.options, **options}
    if is_ours(model.builder) and isinstance(options.get("unit"), str):
        options = with_unit_spelt_out(options, catalogue().layers)
    return {"builder": model.builder, "options": options}


def with_unit_spelt_out(options: Mapping[str, Any], layers: Mapping[str, Layer]) -> dict[str, Any]:
    """`options`, with the layer's name under "unit" replaced by the layer's full description, which a job needs."""
    others = dict(options)
    name = others.pop("unit")
    if name not in layers:
        raise GmulabError(f'unknown layer "{name}"{did_you_mean(name, layers)}')
    if name == "convolution":
        return others  # It is the default, and one network must not have two descriptions.
    return {**others, "unit": layers[name].model_dump(exclude={"label"})}


def build(name: str, input_shape: Sequence[int], classes: int, **options: Any) -> "nn.Module":
    """The network `name` at the paper's size, for inputs shaped (features,) or (channels, height, width)."""
    model = specification(name, **options)
    return resolve(model["builder"])(tuple(input_shape), classes, **model["options"])


def _with_layer(backbone: Model, layer: str, label: str) -> Model:
    options = {**backbone.options, "unit": layer}
    # A table may hold the same layer in several backbones, so the label names both.
    return backbone.model_copy(update={"options": options, "role": "candidate", "label": f"{label} {backbone.label}"})


def _read(file: Path) -> dict[str, Any]:
    return yaml.load(file.read_bytes(), yaml.CSafeLoader) or {}
