"""Networks by name."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gmulab.models.catalogue import build

__all__ = ["build"]


def __getattr__(name: str) -> Any:
    # The catalogue is imported on first use. Otherwise it would count as part of every network's code, and an edit to
    # it would make every run stale.
    if name != "build":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.catalogue").build
