"""What earlier releases stored, brought to today's form. tests/stored has their files.

A class that was pickled with other attributes mends itself in its own `__setstate__`.
"""

from collections.abc import Mapping
from typing import Any

# Each moved so that a baseline's module does not import the GMU.
_BUILDERS = {
    "gmulab.models.attention:subspace_transformer": "gmulab.models.subspace_attention:subspace_transformer",
    "gmulab.models.depth_cnn:gmu_cnn": "gmulab.models.depth_gmu:gmu_cnn",
    "gmulab.models.depth_cnn:normalized_cnn": "gmulab.models.depth_control:normalized_cnn",
    "gmulab.models.subspace:subspace_gmu": "gmulab.models.subspace_gmu:subspace_gmu",
    "gmulab.models.synthetic:gmu_layer": "gmulab.models.synthetic_gmu:gmu_layer",
    "gmulab.models.synthetic:gmu_mlp": "gmulab.models.synthetic_gmu:gmu_mlp",
    "gmulab.models.synthetic:single_gmu": "gmulab.models.synthetic_gmu:single_gmu",
    "gmulab.models.tabular:gmu_resnet": "gmulab.models.tabular_gmu:gmu_resnet",
}
# A network's first layer was stored by its name alone.
_UNITS = {
    "gmu": {"class": "gmulab.nn.conv:GMUConv2d", "options": {"order": 3}, "relu": False},
    "normalized": {"class": "gmulab.nn.control:NormalizedConv2d", "options": {}, "relu": True},
    "gain_control": {"class": "gmulab.nn.gain:GainControlConv2d", "options": {}, "relu": True},
}


def current_model(model: Mapping[str, Any]) -> dict[str, Any]:
    """A network's `builder` and `options`, with whatever else `model` says of it."""
    options = dict(model["options"])
    if model["builder"].startswith("gmulab.") and isinstance(options.get("unit"), str):
        name = options.pop("unit")
        if name in _UNITS:
            options["unit"] = _UNITS[name]
    return {**model, "builder": _BUILDERS.get(model["builder"], model["builder"]), "options": options}


def current_params(params: Any) -> Any:
    """A task's settings, in which networks may stand at any depth."""
    if isinstance(params, list):
        return [current_params(each) for each in params]
    if not isinstance(params, dict):
        return params
    if params.keys() == {"builder", "options"}:
        return current_model(params)
    return {key: current_params(value) for key, value in params.items()}


def module_digests(record: Mapping[str, Any]) -> Mapping[str, str] | None:
    """The digest of each module behind a result. Earlier releases stored none, or one for each "module:name"."""
    code = record.get("code")
    return None if not code or ":" in next(iter(code)) else code
