"""The data of toy_study.py. It has its own file, so that an edit to that study's table leaves it alone."""

import numpy as np

from gmulab.data.dataset import Dataset, Split


def blobs(context):
    y = np.arange(80) % 2
    x = (np.random.default_rng(0).normal(size=(80, 4)) + 2 * y[:, None]).astype(np.float32)
    return Dataset({"train": Split(x[:60], y[:60]), "test": Split(x[60:], y[60:])}, 2)
