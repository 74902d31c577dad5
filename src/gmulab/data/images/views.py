"""Tasks that derive images from the input "data": a part of it, or the same images in another shape."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL import Image

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.errors import GmulabError


def training_view(context: Context, *, rows: int) -> Dataset:
    data = context.dataset()
    return replace(data, splits={"train": _sample(data.splits["train"], rows, 1)})


def testing_view(
    context: Context, *, split: str, rows: int | None, crop: int | None, shape: Sequence[int] | None
) -> Dataset:
    """A dataset whose only split, "test", is made from `split`.

    It keeps at most `rows` images of each severity, crops them to the central `crop` pixels square, and then converts
    them to `shape` (C, H, W). A step is skipped if its argument is None.
    """
    data = context.dataset()
    part = _sample(data.splits[split], rows, data.details.get("severities", 1))
    images = part.x if crop is None else _centre(part.x, crop)
    return replace(data, splits={"test": Split(images if shape is None else _convert(images, shape), part.y)})


def _sample(split: Split, rows: int | None, blocks: int) -> Split:
    """A fixed random choice of `rows` from each of the equal `blocks` of `split`, at the same positions in each."""
    size = len(split) // blocks
    if rows is None or rows >= size:
        return split
    chosen = np.sort(np.random.default_rng(0).permutation(size)[:rows])
    chosen = (size * np.arange(blocks)[:, None] + chosen).ravel()
    return Split(split.x[chosen], split.y[chosen])


def _centre(images: np.ndarray, side: int) -> np.ndarray:
    top, left = ((length - side) // 2 for length in images.shape[1:3])
    if min(top, left) < 0:
        raise GmulabError(f"crop is {side}, but the images are only {images.shape[1]}x{images.shape[2]}")
    return images[:, top : top + side, left : left + side]


def _convert(images: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Grey is copied into three channels, colour becomes its luma, and resizing is bilinear."""
    channels, height, width = shape
    if channels not in (1, 3) or images.shape[3:] not in ((), (3,)):
        raise GmulabError(f"only grey and RGB images convert, not {images.shape[1:]} to {channels} channels")
    mode = "L" if channels == 1 else "RGB"
    pictures = (Image.fromarray(image).convert(mode) for image in images)
    return np.stack([np.asarray(picture.resize((width, height), Image.Resampling.BILINEAR)) for picture in pictures])
