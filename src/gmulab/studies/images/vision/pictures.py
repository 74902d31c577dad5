"""Grids of small images."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes


def blank_grid(part: Any, rows: int, columns: int) -> np.ndarray:
    grid = part.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    return grid


def show_image(axes: Axes, image: np.ndarray) -> None:
    """An RGB image in colour, and any other by its first channel."""
    grey = image.ndim == 3 and image.shape[2] != 3
    axes.imshow(image[..., 0] if grey else image, cmap="gray", vmin=0, vmax=255, interpolation="nearest")
