"""Corruptions that resample the image."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy import ndimage


def pixelate(x: np.ndarray, rng: Generator, fraction: float) -> np.ndarray:
    """Box-resize to `fraction` of the size and back, rounding after each pass as Pillow does."""
    height, width = x.shape[1:3]
    levels = np.rint(x * 255)
    for axis, size in ((2, int(width * fraction)), (1, int(height * fraction)), (2, width), (1, height)):
        # Resizing is linear, so resizing the identity matrix with Pillow gives a matrix that resizes a whole batch.
        old = levels.shape[axis]
        matrix = np.asarray(Image.fromarray(np.eye(old, dtype=np.float32)).resize((size, old), Image.Resampling.BOX))
        levels = np.moveaxis(np.floor(np.tensordot(levels, matrix, (axis, 0)) + 0.5), -1, axis)
    return levels / 255


def elastic_transform(x: np.ndarray, rng: Generator, strength: float, smoothness: float, shift: float) -> np.ndarray:
    """A random affine map, then a smooth random displacement. The arguments are shares of the shorter side."""
    n, height, width, _ = x.shape
    side = min(height, width)
    grid = np.indices((height, width))

    corners = np.array([height // 2, width // 2]) + side // 3 * np.array([[1, 1], [-1, 1], [-1, -1]])
    moved = corners + rng.uniform(-shift * side, shift * side, (n, 3, 2))
    backwards = np.linalg.solve(np.dstack([moved, np.ones((n, 3))]), np.broadcast_to(corners, moved.shape))
    x = _sample(x, np.einsum("nij,ihw->jnhw", backwards, [*grid, np.ones((height, width))]), "mirror")

    field = rng.uniform(-1, 1, (2, n, height, width))
    field = ndimage.gaussian_filter(field, smoothness * side, truncate=3, axes=(2, 3))
    return _sample(x, grid[:, None] + strength * side * field, "reflect")


def shear(x: np.ndarray, rng: Generator, angle: float) -> np.ndarray:
    """Tilt the columns by `angle` radians, to the left or the right at random.

    The height changes too, because that is how scikit-image sheared when MNIST-C was made.
    """
    angles = rng.choice([-angle, angle], len(x))
    return _about_centre(x, np.array([[np.cos(angles), np.zeros(len(x))], [-np.sin(angles), np.ones(len(x))]]))


def rotate(x: np.ndarray, rng: Generator, angle: float) -> np.ndarray:
    """Turn by `angle` radians, clockwise or anticlockwise at random."""
    angles = rng.choice([-angle, angle], len(x))
    return _about_centre(x, np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]]))


def scale(x: np.ndarray, rng: Generator, factor: float) -> np.ndarray:
    return _about_centre(x, np.dstack([np.eye(2) / factor] * len(x)))


def translate(x: np.ndarray, rng: Generator, step: int) -> np.ndarray:
    """Move by `step` pixels along both axes, in a random direction on each."""
    moves = rng.choice([-step, step], (2, len(x), 1, 1))
    return _sample(x, np.indices(x.shape[1:3])[:, None] + moves, "grid-constant")


def zoom(x: np.ndarray, factor: float) -> np.ndarray:
    """Enlarge the centre of each image by about `factor`, on the published generators' grid of whole pixels."""
    for axis in (1, 2):
        side = x.shape[axis]
        taken = int(np.ceil(side / factor))
        enlarged = round(taken * factor)
        positions = (side - taken) // 2 + np.linspace(0, taken - 1, enlarged)[(enlarged - side) // 2 :][:side]
        before = positions.astype(int)
        share = (positions - before).astype(np.float32).reshape(-1, *[1] * (3 - axis))
        low = x.take(before, axis)
        high = x.take(before + 1, axis, mode="clip")
        x = low + share * (high - low)
    return x


def _about_centre(x: np.ndarray, backwards: np.ndarray) -> np.ndarray:
    """Transform each image linearly about its centre, and fill what is uncovered with black.

    `backwards` (2, 2, n) maps a (row, column) of the result to its place in the original.
    """
    centre = (np.array(x.shape[1:3]) - 1)[:, None, None] / 2
    offsets = np.einsum("ijn,jhw->inhw", backwards, np.indices(x.shape[1:3]) - centre)
    return _sample(x, centre[:, None] + offsets, "grid-constant")


def _sample(x: np.ndarray, positions: np.ndarray, mode: str) -> np.ndarray:
    """Interpolate each image linearly at its own rows and columns, given as (2, n, H, W)."""
    coordinates = np.stack([np.indices(x.shape[:3])[0], *positions])
    channels = [ndimage.map_coordinates(channel, coordinates, order=1, mode=mode) for channel in np.moveaxis(x, -1, 0)]
    return np.stack(channels, -1)
