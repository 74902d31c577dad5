"""The task that lays images on a textured background, so that no patch is blank."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.seeds import derive_seed

# The background's mean and deviation on a scale of 0 to 1, and the size of its blotches in pixels.
LEVEL = 0.2
DEVIATION = 0.06
SIGMA = 2.0


def textured(context: Context) -> Dataset:
    """The input "data", in which each image has its own smooth random background showing through its dark parts."""
    data = context.dataset()
    splits = {}
    for name, split in data.splits.items():
        noise = np.random.default_rng(derive_seed("texture", name)).standard_normal(split.x.shape, np.float32)
        field = gaussian_filter(noise, SIGMA, mode="wrap", axes=(1, 2))
        background = np.clip(LEVEL + DEVIATION * field / field.std(), 0, 1)
        splits[name] = Split(np.rint(split.x + (255 - split.x) * background).astype(np.uint8), split.y)
    return replace(data, splits=splits)
