"""Generative matching units as torch layers. This package imports torch and the standard library, nothing else."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gmulab.nn import init
    from gmulab.nn.control import NormalizedConv2d
    from gmulab.nn.conv import GMUConv2d
    from gmulab.nn.export.freezing import freeze
    from gmulab.nn.gain import GainControlConv2d
    from gmulab.nn.linear import GMU
    from gmulab.nn.similarity import subspace_similarity
    from gmulab.nn.surgery.replace import replace_first_layer

__all__ = [
    "GMU",
    "GMUConv2d",
    "GainControlConv2d",
    "NormalizedConv2d",
    "freeze",
    "init",
    "replace_first_layer",
    "subspace_similarity",
]
# Each is imported when it is first used, so that a network with one of the layers does not depend on the others.
_MODULES = {
    "GMU": "linear",
    "GMUConv2d": "conv",
    "GainControlConv2d": "gain",
    "NormalizedConv2d": "control",
    "freeze": "export.freezing",
    "replace_first_layer": "surgery.replace",
    "subspace_similarity": "similarity",
}


def __getattr__(name: str) -> Any:
    if name == "init":
        return import_module(f"{__name__}.init")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
