"""Functions named as text, "package.module:function", so that a plan can refer to code without importing it."""

import importlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any


def resolve(reference: str) -> Callable[..., Any]:
    """Import and return the function that `reference` names."""
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(module), name)


def hook(reference: str, **options: Any) -> dict[str, Any]:
    """JSON that stands for the function `reference` with `options` bound."""
    return {"function": reference, "options": options}


def bind(description: Mapping[str, Any]) -> Callable[..., Any]:
    """The function that `hook` described."""
    return partial(resolve(description["function"]), **description["options"])
