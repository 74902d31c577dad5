"""Blurs."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy import ndimage

from gmulab.corruptions.geometry import zoom
from gmulab.corruptions.pixels import to_bytes


def smooth(x: np.ndarray, sigma: float, axes: tuple[int, ...] = (1, 2)) -> np.ndarray:
    return ndimage.gaussian_filter(x, sigma, mode="nearest", axes=axes)


def gaussian_blur(x: np.ndarray, rng: Generator, sigma: float) -> np.ndarray:
    return smooth(x, sigma)


def defocus_blur(x: np.ndarray, rng: Generator, radius: float, sigma: float) -> np.ndarray:
    offsets = np.arange(-int(radius) - 1, int(radius) + 2)
    disk = np.hypot(offsets[:, None], offsets) <= radius
    kernel = ndimage.gaussian_filter(disk / disk.sum(), sigma, mode="constant", radius=1)
    return ndimage.correlate(x, kernel[None, :, :, None], mode="mirror")


def wide_defocus_blur(x: np.ndarray, rng: Generator, radius: int, sigma: float) -> np.ndarray:
    """ImageNet-C's defocus blur.

    A disk of radius 8 or more touches the edge of its kernel. Smoothing mirrors the disk there, so the weights sum to
    more than 1 and the image gets slightly brighter.
    """
    reach = max(radius, 8)
    offsets = np.arange(-reach, reach + 1)
    disk = np.hypot(offsets[:, None], offsets) <= radius
    kernel = ndimage.gaussian_filter(disk / disk.sum(), sigma, mode="mirror", radius=1 if radius <= 8 else 2)
    # The kernel has hundreds of weights, so convolving by FFT is much faster than convolving directly.
    padded = np.pad(x, ((0, 0), (reach, reach), (reach, reach), (0, 0)), mode="reflect")
    size = padded.shape[1:3]
    spectra = np.fft.rfft2(padded, axes=(1, 2)) * np.fft.rfft2(kernel, size)[..., None]
    return np.fft.irfft2(spectra, size, axes=(1, 2))[:, 2 * reach :, 2 * reach :]


def zoom_blur(x: np.ndarray, rng: Generator, stop: float, step: float) -> np.ndarray:
    """The mean of the image and its enlargements by 1, 1 + `step` and so on."""
    # Floating-point rounding decides whether `stop` itself is a factor, as it does in the published generators.
    factors = np.arange(1, stop, step)
    return sum((zoom(x, factor) for factor in factors), x) / (len(factors) + 1)


def motion_blur(x: np.ndarray, rng: Generator, radius: int, sigma: float) -> np.ndarray:
    return streak(x, np.radians(rng.uniform(-45, 45, len(x))), radius, sigma)


def streak(x: np.ndarray, angles: np.ndarray, radius: int, sigma: float) -> np.ndarray:
    """Average each pixel with those ahead of it at its image's angle (n,), by the weights of half a Gaussian."""
    reach = 2 * radius
    weights = np.exp(-0.5 * (np.arange(reach + 1, dtype=np.float32) / sigma) ** 2)
    padded = np.pad(x, ((0, 0), (reach, reach), (reach, reach), (0, 0)), mode="edge")
    shifted = np.moveaxis(sliding_window_view(padded, x.shape[1:3], axis=(1, 2)), 3, -1)
    result = np.zeros_like(x)
    for step, weight in enumerate(weights / weights.sum()):
        down, right = np.rint([step * np.sin(angles), step * np.cos(angles)]).astype(int)
        result += weight * shifted[np.arange(len(x)), reach + down, reach + right]
    return to_bytes(result) / np.float32(255)


def swapping_glass(x: np.ndarray, rng: Generator, sigma: float, passes: int) -> np.ndarray:
    """MNIST-C's glass, which blurs along the vertical axis only."""
    return smooth(_shuffle(smooth(x, sigma, (1,)), rng, passes, swap=True), sigma, (1,))


def overwriting_glass(x: np.ndarray, rng: Generator, sigma: float, passes: int) -> np.ndarray:
    """CIFAR-10-C's glass blur, in which a pixel copies its neighbour's value instead of swapping with it."""
    return smooth(_shuffle(smooth(x, sigma), rng, passes, swap=False), sigma)


def wide_glass(x: np.ndarray, rng: Generator, sigma: float, reach: int, passes: int) -> np.ndarray:
    """ImageNet-C's glass blur. Starting at the bottom right, each pixel copies a random pixel up to `reach` away."""
    n, height, width, channels = x.shape
    flat = to_bytes(smooth(x, sigma)).reshape(-1, channels)
    places = np.arange(len(flat))
    visited = places.reshape(n, height, width)[:, reach + 1 : height - reach + 1, reach + 1 : width - reach + 1]
    for _ in range(passes):
        down, right = rng.integers(-reach, reach, (2, *visited.shape))
        source = places.copy()
        source[visited] += down * width + right
        # A source pixel with a higher index was visited earlier, so it already holds the value of its own source.
        # Following all such chains at once, by pointer doubling, avoids a loop over the pixels.
        last = np.where(source > places, source, places)
        further = last[last]
        while not np.array_equal(further, last):
            last = further
            further = last[last]
        flat = flat[source[last]]
    return smooth(flat.reshape(x.shape) / np.float32(255), sigma)


def _shuffle(x: np.ndarray, rng: Generator, passes: int, *, swap: bool) -> np.ndarray:
    """Visit the pixels from the bottom right, pairing each with one that is up to a step up and a step left."""
    n, height, width, channels = x.shape
    # Each move depends on the last, so the loop runs over positions, and each step serves all images at once.
    flat = to_bytes(x).transpose(1, 2, 0, 3).reshape(-1, channels)
    partners = n * np.array([0, 1, width, width + 1] + [0] * (4 if swap else 0))  # half of the swaps are skipped
    for _ in range(passes):
        for row in range(height - 1, 1, -1):
            visited = (row * width + np.arange(width - 1, 1, -1))[:, None] * n + np.arange(n)
            for here, there in zip(visited, visited - rng.choice(partners, visited.shape), strict=True):
                if swap:
                    flat[here], flat[there] = flat[there], flat[here]
                else:
                    flat[here] = flat[there]
    return flat.reshape(height, width, n, channels).transpose(2, 0, 1, 3) / np.float32(255)
