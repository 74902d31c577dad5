"""Generative matching units as torch layers. This package imports torch and the standard library, nothing else."""

from . import init
from .control import NormalizedConv2d
from .conv import GMUConv2d
from .freezing import freeze
from .gain import GainControlConv2d
from .linear import GMU
from .similarity import subspace_similarity
from .surgery import replace_first_layer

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
