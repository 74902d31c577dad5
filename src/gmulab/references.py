"""Functions named as text, "package.module:function", so that a plan can refer to code without importing it."""

import importlib
from collections.abc import Callable
from typing import Any


def resolve(reference: str) -> Callable[..., Any]:
    """Import and return the function that `reference` names."""
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(module), name)
