"""An estimator's file: its network as safetensors, with all else as JSON in the metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gmulab.data.encoder import Encoder, Number
from gmulab.errors import GmulabError
from gmulab.storage import check_version
from gmulab.training.weights import read_weights, write_weights

# Version 1 had each column's minimum and range in place of an encoder. Versions 1 and 2 had no calibration.
VERSION = 3
REMEDY = "Restore it, or fit and save the estimator again."


def write_estimator(path: Path, key: str, weights: Mapping[str, torch.Tensor], state: Mapping[str, Any]) -> None:
    """Store `weights`, and `state` under `key`. The estimator's parameters are `state["params"]`."""
    params = {name: _plain(value) for name, value in state["params"].items()}
    text = json.dumps({"format_version": VERSION, **state, "params": params}, default=lambda value: value.item())
    write_weights(path, weights, {key: text})


def read_estimator(path: Path, key: str) -> tuple[dict[str, torch.Tensor], dict[str, Any]]:
    """What `write_estimator` stored, in the present version's form."""
    weights, metadata = read_weights(path, REMEDY)
    if key not in metadata:
        raise GmulabError(f"{path} holds no {key.replace('gmu_', 'GMU ')}. Load it with the class that saved it.")
    state = json.loads(metadata[key])
    version = state["format_version"]
    check_version(version, path, VERSION)
    if version == 1:
        arrays = state["arrays"]
        low, extent = (array_from_json(arrays[name]) for name in ("data_min_", "data_range_"))
        names = arrays.get("feature_names_in_", [None])[0]
        encoder = former_encoder(low, extent, names).to_json()
        state |= {"classes": arrays["classes_"], "feature_names": names, "encoder": encoder}
    if version < 3 and "classes" in state:
        state["params"]["calibrate"] = False
        state |= {"calibration": {}, "likeliest": False}
    if isinstance(pairs := state["params"].get("class_weight"), list):
        state["params"]["class_weight"] = dict(pairs)
    return weights, state


def former_encoder(low: np.ndarray, extent: np.ndarray, names: Any) -> Encoder:
    """The encoder of a classifier from the first release, which took only numbers, with no gaps."""
    columns = zip(column_names(names, len(low)), low, low + extent, strict=True)
    return Encoder(columns=tuple(Number(name=name, low=a, median=None, high=b) for name, a, b in columns))


def column_names(feature_names: Any, count: int) -> list[str]:
    """`feature_names`, or if there are none, those that scikit-learn makes up."""
    return [f"x{index}" for index in range(count)] if feature_names is None else list(feature_names)


def array_to_json(array: np.ndarray) -> list[Any]:
    return [array.tolist(), array.dtype.str]


def array_from_json(content: list[Any]) -> np.ndarray:
    return np.array(*content)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return list(value.items())  # The keys of a JSON object can only be text.
    if isinstance(value, torch.device):
        return str(value)
    return None if isinstance(value, np.random.RandomState) else value
