"""Fog, snow and spatter."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from gmulab.corruptions.blur import smooth, streak
from gmulab.corruptions.geometry import zoom
from gmulab.corruptions.pixels import to_bytes

COLOURS = {"soot": (63, 63, 63), "mud": (63, 42, 20), "water": (175, 238, 238)}
LUMA = (0.299, 0.587, 0.114)
# The height maps for fog are made about this many pixels at a time, so that they stay in the processor's cache.
MAP_PIXELS = 1 << 18


def fog(x: np.ndarray, rng: Generator, strength: float, decay: float, map_size: int) -> np.ndarray:
    n, height, width, _ = x.shape
    size = max(map_size, 1 << (max(height, width) - 1).bit_length())
    step = max(1, MAP_PIXELS // size**2)
    haze = np.concatenate([_haze(min(step, n - done), size, decay, height, width, rng) for done in range(0, n, step)])
    peak = x.max((1, 2, 3), keepdims=True)
    return (x + strength * haze[..., None]) * peak / (peak + strength)


def _haze(n: int, size: int, decay: float, height: int, width: int, rng: Generator) -> np.ndarray:
    """The top-left corners (n, height, width) of diamond-square maps on a torus, each map scaled to [0, 1]."""
    grid = np.zeros((n, 1, 1), np.float32)
    amplitude = 1.0
    while grid.shape[1] < size:
        side = grid.shape[1]
        centres, across, down = (rng.random((3, n, side, side), np.float32) - 0.5) * amplitude
        row_pairs = grid + np.roll(grid, -1, 2)
        centres += (row_pairs + np.roll(row_pairs, -1, 1)) / 4
        across += (row_pairs + centres + np.roll(centres, 1, 1)) / 4
        down += (grid + np.roll(grid, -1, 1) + centres + np.roll(centres, 1, 2)) / 4
        finer = np.empty((n, 2 * side, 2 * side), np.float32)
        finer[:, ::2, ::2] = grid
        finer[:, ::2, 1::2] = across
        finer[:, 1::2, ::2] = down
        finer[:, 1::2, 1::2] = centres
        grid = finer
        amplitude /= decay**2
    low = grid.min((1, 2), keepdims=True)
    high = grid.max((1, 2), keepdims=True)
    return (grid[:, :height, :width] - low) / (high - low)


def snow(
    x: np.ndarray,
    rng: Generator,
    mean: float,
    spread: float,
    flake_size: float,
    threshold: float,
    radius: int,
    sigma: float,
    kept: float,
) -> np.ndarray:
    """Add flakes where enlarged noise exceeds `threshold`, and streak them as if they were falling.

    The scene under them is a blend of the original, with the weight `kept`, and a whitened copy.
    """
    noise = zoom(mean + spread * rng.standard_normal((*x.shape[:3], 1), np.float32), flake_size)
    flakes = to_bytes(noise * (noise >= threshold)) / np.float32(255)
    flakes = streak(flakes, np.radians(rng.uniform(-135, -45, len(x))), radius, sigma)
    grey = x if x.shape[-1] == 1 else (x @ np.array(LUMA, np.float32))[..., None]
    return kept * x + (1 - kept) * np.maximum(x, 1.5 * grey + 0.5) + flakes + flakes[:, ::-1, ::-1]


def spatter(
    x: np.ndarray,
    rng: Generator,
    liquid: str,
    mean: float,
    spread: float,
    blur: float,
    threshold: float,
    finish: float,
    margin: float = 0,
) -> np.ndarray:
    """Add drops of `liquid` where smoothed noise exceeds `threshold`.

    For water, `finish` is the peak brightness of the drops. For mud and soot, it is the blur of their edges.
    """
    depth = smooth(mean + spread * rng.standard_normal(x.shape[:3], np.float32), blur)
    wet = depth > threshold
    colour = np.array(COLOURS[liquid], np.float32) / 255
    if x.shape[-1] == 1:
        colour = colour.mean()
    if liquid == "water":
        return x + finish * _glints(depth * wet, margin)[..., None] * colour
    cover = smooth(wet.astype(np.float32), finish)
    return x + np.where(cover < 0.8, 0, cover)[..., None] * (colour - x)


def _glints(depth: np.ndarray, margin: float) -> np.ndarray:
    """Light on drops of `depth` (n, H, W), peaking at 1: the embossed distance to the nearest rim.

    This approximates the published generators, which find the rims with OpenCV's edge detector. Distances are rounded
    down, and `margin` is added first so that floating-point error cannot turn a distance of 3 into 2. Only large drops
    have enough whole-number distances for that to matter.
    """
    # The whole batch is transformed as one volume. Its images are spaced 20 apart, which is also the cap on distances,
    # so that no image sees the rims of another.
    distance = np.minimum(ndimage.distance_transform_edt(~_rims(depth), sampling=(20, 1, 1)), 20)
    smoothed = ndimage.uniform_filter(distance, 3, mode="mirror", axes=(1, 2))
    levels = (smoothed + margin).astype(int).reshape(len(depth), -1)
    # Equalise each image's histogram.
    at_most = np.stack([(levels <= level).sum(1) for level in range(21)], 1)
    ranks = np.take_along_axis(at_most, levels, 1).reshape(depth.shape)
    ranks = ranks - ranks.min((1, 2), keepdims=True)
    emboss = np.array([[[-2, -1, 0], [-1, 1, 1], [0, 1, 2]]])
    relief = ndimage.correlate(_to_unit_peak(ranks), emboss, mode="mirror").clip(0, 1)
    return _to_unit_peak(depth * ndimage.uniform_filter(relief, 3, mode="mirror", axes=(1, 2)))


def _rims(depth: np.ndarray) -> np.ndarray:
    """A mask of the edges of `depth` (n, H, W): where its Sobel gradient is steep and peaks along its direction."""
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    across, down = (ndimage.correlate(np.floor(depth * 255), k[None], mode="nearest") for k in (sobel, sobel.T))
    slope = np.pad(np.abs(across) + np.abs(down), ((0, 0), (1, 1), (1, 1)))
    direction = np.rint(np.arctan2(down, across) / (np.pi / 4)) % 4
    rims = np.zeros(depth.shape, bool)
    for index, step in enumerate([(0, 1), (1, 1), (1, 0), (1, -1)]):
        behind, ahead = (np.roll(slope, (sign * step[0], sign * step[1]), (1, 2)) for sign in (1, -1))
        peak = (slope > np.maximum(behind, 150)) & (slope >= ahead)
        rims |= (direction == index) & peak[:, 1:-1, 1:-1]
    return rims


def _to_unit_peak(x: np.ndarray) -> np.ndarray:
    return x / np.maximum(x.max((1, 2), keepdims=True), 1e-6)
