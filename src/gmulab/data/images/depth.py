"""Bringing deep images, those of more than 8 bits, down to bytes.

A 16-bit file does not say how many of its bits the camera filled, and floats have no fixed range at all. So the range
is found from the values. All the images of a set share it, since brightness may be what tells their classes apart.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

# The values that become black and white, for "integer" images and for "float" ones.
Ranges = Mapping[str, Sequence[float]]

# 1, then the largest values of 8, 10, 12, 14 and 16 bits.
USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)
# Values that span less than this share of a usual range would get fewer than 32 grey levels from it.
LEAST_SHARE = 1 / 8
STRIP_ROWS = 64


def common_ranges(images: Iterable[np.ndarray]) -> dict[str, list[float]]:
    """The black and white values for the deep `images`, each (H, W, channels). Integers and floats get a pair each."""
    extremes: dict[str, tuple[float, float]] = {}
    for pixels in images:
        colours = pixels[..., : _colours(pixels)]
        finite = np.isfinite(colours)
        if finite.any():
            start = colours.flat[finite.argmax()]
            low, high = (float(extreme(colours, where=finite, initial=start)) for extreme in (np.min, np.max))
            lowest, highest = extremes.get(_kind(pixels), (low, high))
            extremes[_kind(pixels)] = min(low, lowest), max(high, highest)
    return {kind: _black_and_white(low, high) for kind, (low, high) in extremes.items()}


def to_bytes(pixels: np.ndarray, ranges: Ranges) -> np.ndarray:
    """Deep `pixels` (H, W, channels) as uint8. If `ranges` has no entry for their type, their own range is used."""
    black, white = ranges.get(_kind(pixels)) or common_ranges([pixels]).get(_kind(pixels), (0, 1))
    colours = _colours(pixels)
    # An alpha channel is scaled by the full range of its type, not by the range of the colours.
    opaque = 1 if _kind(pixels) == "float" else np.iinfo(pixels.dtype).max
    low, high = np.array([(black, white)] * colours + [(0, opaque)] * (pixels.shape[2] - colours), np.float64).T
    result = np.empty(pixels.shape, np.uint8)
    # Convert a strip at a time, because a large image in float64 could take gigabytes.
    for top in range(0, len(pixels), STRIP_ROWS):
        shares = (pixels[top : top + STRIP_ROWS].clip(low, high) - low) / (high - low)
        result[top : top + STRIP_ROWS] = np.rint(255 * np.nan_to_num(shares))
    return result


def ranges_notes(ranges: Ranges) -> list[str]:
    return [
        f"In {kind} images of more than 8 bits, {black:g} is taken for black and {white:g} for white."
        for kind, (black, white) in ranges.items()
    ]


def _black_and_white(low: float, high: float) -> list[float]:
    """The black and white values for pixels that run from `low` to `high`.

    These are 0 and the smallest of USUAL_WHITES that holds the pixels. If no such range holds them, or it would leave
    them little contrast, `low` and `high` themselves are used.
    """
    white = next((white for white in USUAL_WHITES if high <= white), None)
    if low == high:
        return [min(low, 0), white or high]
    if white is None or low < 0 or high - low < LEAST_SHARE * white:
        return [low, high]
    return [0, white]


def _kind(pixels: np.ndarray) -> str:
    return "float" if pixels.dtype.kind == "f" else "integer"


def _colours(pixels: np.ndarray) -> int:
    """How many of the channels are colours: 1 or 3. A further channel after those is opacity."""
    return 1 if pixels.shape[2] <= 2 else 3
