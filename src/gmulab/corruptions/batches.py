"""Run a corruption over many images in bounded memory.

A corruption is `function(x, rng, *arguments)`, from float32 (n, H, W, C) in [0, 1] to an array that broadcasts to it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gmulab.corruptions import blur, geometry, pixels, strokes, weather
from gmulab.errors import GmulabError

BATCH_PIXELS = 1 << 21
SMALLEST_SIDE = 8

_ALL: list[Callable[..., np.ndarray]] = [
    *(pixels.identity, pixels.brightness, pixels.contrast, pixels.saturate, pixels.shot_noise, pixels.impulse_noise),
    *(blur.gaussian_blur, blur.defocus_blur, blur.motion_blur, blur.swapping_glass, blur.overwriting_glass),
    *(geometry.pixelate, geometry.elastic_transform),
    *(strokes.canny_edges, strokes.dotted_line, strokes.zigzag),
    *(weather.fog, weather.spatter),
]
FUNCTIONS = {function.__name__: function for function in _ALL}


def apply(images: np.ndarray, function: str, arguments: Sequence[Any], seed: int, *, nearest: bool) -> np.ndarray:
    """Corrupt uint8 `images`, (N, H, W) or (N, H, W, C), into a new array of the same shape."""
    images = np.asarray(images)
    _check(images)
    source = images if images.ndim == 4 else images[..., None]
    result = np.empty(source.shape, np.uint8)
    rng = np.random.default_rng(seed)
    size = max(1, BATCH_PIXELS // int(np.prod(source.shape[1:])))
    for start in range(0, len(source), size):
        batch = source[start : start + size] / np.float32(255)
        result[start : start + size] = pixels.to_bytes(FUNCTIONS[function](batch, rng, *arguments), nearest=nearest)
    return result.reshape(images.shape)


def _check(images: np.ndarray) -> None:
    if images.dtype != np.uint8:
        raise GmulabError(f"images must be uint8, not {images.dtype}. Scale them to 0..255 and convert them.")
    if images.ndim not in (3, 4) or images.shape[3:] not in ((), (1,), (3,)) or min(images.shape[1:3]) < SMALLEST_SIDE:
        raise GmulabError(
            f"images must be shaped (N, H, W) or (N, H, W, 3), with sides of at least {SMALLEST_SIDE}, "
            f"not {images.shape}. Put channels last, and pass one image as image[None]."
        )
