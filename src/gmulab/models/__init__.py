"""Networks by name. The entries are in catalog/*.yaml, and listing them does not import torch."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import yaml

from gmulab.errors import GmulabError, did_you_mean

if TYPE_CHECKING:
    from torch import nn

__all__ = ["build"]


@cache
def catalog() -> dict[str, dict[str, Any]]:
    """Each model's `builder`, its `options`, and an `example` input shape for the contract tests."""
    files = sorted((Path(__file__).parent / "catalog").glob("*.yaml"))
    return {name: entry for file in files for name, entry in yaml.safe_load(file.read_text("utf-8")).items()}


def specification(name: str, **options: Any) -> dict[str, Any]:
    """The JSON from which a job builds the model `name`, with `options` laid over the catalog's."""
    if name not in catalog():
        raise GmulabError(f'unknown model "{name}"{did_you_mean(name, catalog())}')
    entry = catalog()[name]
    return {"builder": entry["builder"], "options": {**entry.get("options", {}), **options}}


def build(name: str, input_shape: Sequence[int], classes: int, **options: Any) -> "nn.Module":
    """The network `name` at the paper's size, for inputs shaped (features,) or (channels, height, width)."""
    model = specification(name, **options)
    return resolve_name(model["builder"])(tuple(input_shape), classes, **model["options"])
