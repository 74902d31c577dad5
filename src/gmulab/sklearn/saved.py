"""An estimator's file: its network as safetensors, with all else as JSON in the metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gmulab.errors import GmulabError
from gmulab.migrations import current_estimator
from gmulab.storage import check_version
from gmulab.training.weights import read_weights, write_weights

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
    check_version(state["format_version"], path, VERSION)
    state = current_estimator(state)
    class_weight = state["params"].get("class_weight")
    if isinstance(class_weight, list):
        state["params"]["class_weight"] = dict(class_weight)
    return weights, state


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
