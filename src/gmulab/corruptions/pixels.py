"""Corruptions that treat each pixel alone: light, colour and noise."""

import numpy as np
from numpy.random import Generator


def to_bytes(x: np.ndarray, *, nearest: bool = False) -> np.ndarray:
    """Clip to [0, 1], then truncate or round to uint8.

    The extra 0.001 keeps floating-point error from lowering an untouched pixel by one level.
    """
    return (np.clip(x, 0, 1) * 255 + (0.501 if nearest else 0.001)).astype(np.uint8)


def identity(x: np.ndarray, rng: Generator) -> np.ndarray:
    return x


def brightness(x: np.ndarray, rng: Generator, amount: float) -> np.ndarray:
    """Raise the HSV value. With hue and saturation fixed, all channels scale with it."""
    value = x.max(-1, keepdims=True)
    return np.divide(x, value, out=np.ones_like(x), where=value > 0) * np.minimum(value + amount, 1)


def contrast(x: np.ndarray, rng: Generator, factor: float) -> np.ndarray:
    mean = x.mean((1, 2), keepdims=True)
    return mean + factor * (x - mean)


def saturate(x: np.ndarray, rng: Generator, factor: float, offset: float) -> np.ndarray:
    """Change the HSV saturation. One-channel images have none, and stay as they are."""
    value = x.max(-1, keepdims=True)
    chroma = value - x.min(-1, keepdims=True)
    # Hue fixes how far each channel lies below the value, as a share of the chroma. Grey counts as red.
    red = np.array([0, 1, 1], np.float32)[: x.shape[-1]]
    share = np.divide(value - x, chroma, out=np.broadcast_to(red, x.shape).copy(), where=chroma > 0)
    return value - share * np.minimum(chroma * factor + value * offset, value)


def stripe(x: np.ndarray, rng: Generator) -> np.ndarray:
    """Invert the left and the right quarter."""
    width = x.shape[2]
    from_edge = np.minimum(np.arange(width), np.arange(width)[::-1])
    return np.where(from_edge[:, None] < width // 4, 1 - x, x)


def gaussian_noise(x: np.ndarray, rng: Generator, deviation: float) -> np.ndarray:
    return x + deviation * rng.standard_normal(x.shape, np.float32)


def speckle_noise(x: np.ndarray, rng: Generator, deviation: float) -> np.ndarray:
    return x + x * deviation * rng.standard_normal(x.shape, np.float32)


def shot_noise(x: np.ndarray, rng: Generator, photons: float) -> np.ndarray:
    return rng.poisson(x * photons) / photons


def impulse_noise(x: np.ndarray, rng: Generator, share: float) -> np.ndarray:
    draw = rng.random(x.shape, np.float32)
    return np.where(draw < share, draw < share / 2, x)
