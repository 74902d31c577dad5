"""Converting what earlier releases stored to the current format. tests/stored has examples of their files.

Old pickles are not converted here. A class whose attributes have changed does that in its own `__setstate__`.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np

# The old and the current name of each model builder that has moved. They live apart from the baselines so that a
# baseline's module does not import the GMU.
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
# Earlier releases stored only the name of a network's first layer. These are the full descriptions of those names.
_UNITS = {
    "gmu": {"class": "gmulab.nn.conv:GMUConv2d", "options": {"order": 3}, "relu": False},
    "normalized": {"class": "gmulab.nn.control:NormalizedConv2d", "options": {}, "relu": True},
    "gain_control": {"class": "gmulab.nn.gain:GainControlConv2d", "options": {}, "relu": True},
}


def current_model(model: Mapping[str, Any]) -> dict[str, Any]:
    """`model` with its `builder` and `options` in the current format. Its other keys are kept as they are."""
    options = dict(model["options"])
    if model["builder"].startswith("gmulab.") and isinstance(options.get("unit"), str):
        name = options.pop("unit")
        if name in _UNITS:
            options["unit"] = _UNITS[name]
    return {**model, "builder": _BUILDERS.get(model["builder"], model["builder"]), "options": options}


def current_params(params: Any) -> Any:
    """A task's settings, with `current_model` applied to every network's description, however deeply it is nested."""
    if isinstance(params, list):
        return [current_params(each) for each in params]
    if not isinstance(params, dict):
        return params
    if params.keys() == {"builder", "options"}:
        return current_model(params)
    return {key: current_params(value) for key, value in params.items()}


def module_digests(record: Mapping[str, Any]) -> Mapping[str, str] | None:
    """The digest of each module behind a result, or None if `record` is in an older format.

    Earlier releases stored either no digests, or one for each "module:name".
    """
    code = record.get("code")
    return None if not code or ":" in next(iter(code)) else code


def current_bundle(content: Mapping[str, Any]) -> dict[str, Any]:
    """The metadata of a comparison's models.safetensors."""
    current = deepcopy(dict(content))
    inputs = current["inputs"]
    # Version 1 had each column's range only in the encoder.
    if current["format_version"] == 1 and "schema" in inputs:
        for column in inputs["encoder"]["columns"]:
            if "low" in column:
                inputs["schema"]["columns"][column["name"]]["range"] = [column["low"], column["high"]]
    # `source` is a 12-digit hash of the data and settings. Earlier releases stored none, or all 64 digits.
    source = current.get("source")
    current["source"] = source[:12] if source else None
    return current


def current_estimator(state: Mapping[str, Any]) -> dict[str, Any]:
    """The metadata of a saved estimator."""
    current = dict(state)
    if state["format_version"] == 1:
        import numpy as np  # Planning imports this module, and needs no numpy.

        # Each array is stored as its values and its type.
        arrays = state["arrays"]
        names = arrays["feature_names_in_"][0] if "feature_names_in_" in arrays else None
        current["feature_names"] = names
        current["classes"] = arrays["classes_"]
        current["encoder"] = encoder_from_ranges(
            np.array(*arrays["data_min_"]), np.array(*arrays["data_range_"]), names
        )
    # A classifier that was saved before format version 3 has no calibration.
    if state["format_version"] < 3 and "classes" in current:
        current["params"] = {**state["params"], "calibrate": False}
        current["calibration"] = {}
        current["likeliest"] = False
    return current


def encoder_from_ranges(low: "np.ndarray", extent: "np.ndarray", names: Sequence[str] | None) -> dict[str, Any]:
    """The encoder, as JSON, of a classifier from the first release, which took only numbers with no gaps."""
    if names is None:
        names = [f"x{index}" for index in range(len(low))]
    ranges = zip(names, low.tolist(), (low + extent).tolist(), strict=True)
    columns = [{"kind": "number", "name": name, "low": a, "median": None, "high": b} for name, a, b in ranges]
    return {"columns": columns}


def rows_done(checkpoint: Mapping[str, Any], batch_size: int, rows: int) -> int:
    """How many of an epoch's `rows` had been trained on when `checkpoint` was saved.

    The first release did not store this number. Its batches were all full but the last, so the step count gives it.
    """
    return checkpoint.get("rows_done", min(checkpoint["step"] * batch_size, rows))
