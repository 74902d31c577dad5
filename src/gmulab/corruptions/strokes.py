"""Corruptions that draw lines. A point is the complex number column + row·i, so that multiplying rotates it."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator
from skimage.feature import canny


def canny_edges(x: np.ndarray, rng: Generator) -> np.ndarray:
    # MNIST-C is defined by scikit-image's detector, which takes one image at a time.
    return np.stack([canny(image) for image in x.mean(-1, dtype=np.float64)])[..., None].astype(np.float32)


def dotted_line(x: np.ndarray, rng: Generator) -> np.ndarray:
    n, height, width, _ = x.shape
    first, last = rng.integers(0, height - 1, (2, n))
    line = _segment(x.shape, 1j * first, width - 1 + 1j * last)
    return x + line * (np.arange(width) % 4 >= 2)[:, None]


def zigzag(x: np.ndarray, rng: Generator) -> np.ndarray:
    """A wave of amplitude 2 and half-period 4 about a slightly tilted axis."""
    n, height, width, _ = x.shape
    origin = 2 + 1j * rng.integers(0, height - 1, n)
    axis = width - 5 + 1j * rng.integers(-5, 5, n)
    peaks = np.arange(2, width - 5, 4)
    wave = [0, *(peaks + 2j * (-1) ** np.arange(len(peaks)))]
    points = [*(origin + point * axis / abs(axis) for point in wave), origin + axis]
    for start, end in pairwise(points):
        x = x + _segment(x.shape, start, end)
    return x


def _segment(shape: tuple[int, ...], start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A soft line in each image, (n, H, W, 1), from its `start` (n,) rightwards to its `end` (n,)."""
    left, top, right, bottom = (
        value.astype(np.float32)[:, None, None] for value in (start.real, start.imag, end.real, end.imag)
    )
    rows, columns = np.indices(shape[1:3], np.float32, sparse=True)
    slope = (bottom - top) / np.maximum(right - left, 1e-6)
    distance = np.abs(rows - top - slope * (columns - left))
    light = 1 + np.log(np.maximum(1 - distance / 2.3, 1 / np.e))
    return (light * ((columns >= np.floor(left)) & (columns < np.ceil(right))))[..., None]
