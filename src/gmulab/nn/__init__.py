"""Generative matching units as torch layers. This package imports torch and the standard library, nothing else."""

from . import init
from .conv import GMUConv2d
from .linear import GMU
from .surgery import replace_first_layer

__all__ = ["GMU", "GMUConv2d", "init", "replace_first_layer"]
