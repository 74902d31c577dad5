"""Grids of small images."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage


def blank_grid(part: Any, rows: int, columns: int) -> np.ndarray:
    grid = part.subplots(rows, columns, squeeze=False)
    for axes in grid.flat:
        axes.set_axis_off()
    return grid


def show_image(axes: Axes, image: np.ndarray) -> None:
    """Show an RGB image in colour. Any other image is shown in grey, using its first channel."""
    grey = image.ndim == 3 and image.shape[2] != 3
    axes.imshow(image[..., 0] if grey else image, cmap="gray", vmin=0, vmax=255, interpolation="nearest")


def show_response(axes: Axes, outputs: np.ndarray) -> AxesImage:
    """One unit's batch-normalised outputs, on the colour scale that all such pictures share."""
    return axes.imshow(outputs, cmap="RdBu_r", vmin=-4, vmax=4)
