"""Run a corruption over many images in bounded memory.

A corruption is `function(x, rng, *arguments)`, from float32 (n, H, W, C) in [0, 1] to an array that broadcasts to it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gmulab.corruptions import blur, compression, geometry, pixels, strokes, weather
from gmulab.errors import GmulabError

BATCH_PIXELS = 1 << 21
SMALLEST_SIDE = 8

FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "identity": pixels.identity,
    "brightness": pixels.brightness,
    "contrast": pixels.contrast,
    "saturate": pixels.saturate,
    "stripe": pixels.stripe,
    "gaussian_noise": pixels.gaussian_noise,
    "speckle_noise": pixels.speckle_noise,
    "shot_noise": pixels.shot_noise,
    "impulse_noise": pixels.impulse_noise,
    "gaussian_blur": blur.gaussian_blur,
    "defocus_blur": blur.defocus_blur,
    "wide_defocus_blur": blur.wide_defocus_blur,
    "zoom_blur": blur.zoom_blur,
    "motion_blur": blur.motion_blur,
    "swapping_glass": blur.swapping_glass,
    "overwriting_glass": blur.overwriting_glass,
    "wide_glass": blur.wide_glass,
    "pixelate": geometry.pixelate,
    "elastic_transform": geometry.elastic_transform,
    "shear": geometry.shear,
    "rotate": geometry.rotate,
    "scale": geometry.scale,
    "translate": geometry.translate,
    "jpeg_compression": compression.jpeg_compression,
    "canny_edges": strokes.canny_edges,
    "dotted_line": strokes.dotted_line,
    "zigzag": strokes.zigzag,
    "fog": weather.fog,
    "snow": weather.snow,
    "spatter": weather.spatter,
}


def apply(
    images: np.ndarray, function: str, arguments: Sequence[Any], seed: int | np.random.Generator, *, nearest: bool
) -> np.ndarray:
    """Corrupt uint8 `images`, (N, H, W) or (N, H, W, C), into a new array of the same shape."""
    images = np.asarray(images)
    check_images(images)
    source = images if images.ndim == 4 else images[..., None]
    result = np.empty(source.shape, np.uint8)
    rng = np.random.default_rng(seed)
    size = batch_length(source.shape[1:])
    for start in range(0, len(source), size):
        batch = source[start : start + size] / np.float32(255)
        result[start : start + size] = pixels.to_bytes(FUNCTIONS[function](batch, rng, *arguments), nearest=nearest)
    return result.reshape(images.shape)


def batch_length(shape: Sequence[int]) -> int:
    """How many images of this `shape` are corrupted at once. The order of the random draws depends on it."""
    return max(1, BATCH_PIXELS // int(np.prod(shape)))


def check_images(images: np.ndarray) -> None:
    if images.dtype != np.uint8:
        raise GmulabError(f"images must be uint8, not {images.dtype}. Scale them to 0..255 and convert them.")
    if images.ndim not in (3, 4) or images.shape[3:] not in ((), (1,), (3,)) or min(images.shape[1:3]) < SMALLEST_SIDE:
        raise GmulabError(
            f"images must be shaped (N, H, W) or (N, H, W, 3), with sides of at least {SMALLEST_SIDE}, "
            f"not {images.shape}. Put channels last, and pass one image as image[None]."
        )
