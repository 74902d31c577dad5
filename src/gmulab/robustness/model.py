"""A model as the command sees it, whatever file it came from."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image
from torch import nn

from gmulab.data.images.depth import Ranges
from gmulab.errors import GmulabError


@dataclass(frozen=True)
class Model:
    """A model that can be run on batches of images, with what its file says about them.

    `run` takes a batch of `fewest` to `most` inputs of this `shape`, in which None stands for an axis of any size. The
    batch is uint8 if the model `takes_bytes`, and otherwise float32.
    """

    run: Callable[[np.ndarray], np.ndarray]
    shape: tuple[int | None, ...]
    takes_bytes: bool = False
    fewest: int = 1
    most: int = sys.maxsize
    is_ours: bool = False
    # Whether it is known to have one of gmulab's first layers already. A file from elsewhere does not say.
    has_our_layer: bool = False
    # What a comparison stores with its networks: the classes, and the scale of images of more than 8 bits.
    classes: list[str] | None = None
    ranges: Ranges | None = None
    # The text that an exporter stored in the file, and the names that it gave to the axes of `shape`.
    metadata: Mapping[str, str] = field(default_factory=dict)
    axis_names: tuple[str, ...] = ()
    # Dynamic quantisation rounds to the range of the whole batch, so an image's scores vary a little with the others.
    rounds_by_batch: bool = False
    # A torch model's module, and a function that writes it as a program, given a path, its input's shape and metadata.
    module: nn.Module | None = None
    save: Callable[[Path, Sequence[int], Mapping[str, str]], None] | None = None
    # Whether it is a classifier that was fitted to the features of a frozen backbone, whose batch norm was frozen too.
    is_head: bool = False
    # A timm model's own way to resize and crop an image, and the ways in which its classes may be named.
    resizing: Callable[[Image.Image], Image.Image] | None = None
    spellings: Sequence[list[str]] = ()


def not_one_batch(path: Path, inputs: list[str]) -> GmulabError:
    return GmulabError(f"{path} takes the inputs {inputs}. Export it with one input, a batch of images.")


def unknown_input_type(path: Path, type_name: str) -> GmulabError:
    return GmulabError(
        f"{path} takes an input of the type {type_name}, and does not say how pixels become such numbers. "
        "Export it with an input of floats or of uint8."
    )
