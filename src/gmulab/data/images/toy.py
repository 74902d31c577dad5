"""Made-up images that exercise the pipeline. Scores on them say nothing about any real dataset."""

from collections.abc import Sequence

import numpy as np

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.seeds import derive_seed


def toy_images(context: Context, *, shape: Sequence[int], classes: int, rows: Sequence[int], seed: int) -> Dataset:
    """A striped disc on black, whose class is the direction of its stripes. `rows` is (training, test)."""
    channels, height, width = shape
    down, across = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    splits = {}
    for name, count in zip(("train", "test"), rows, strict=True):
        rng = np.random.default_rng(derive_seed("toy images", name, seed))
        labels = rng.permutation(np.arange(count) % classes)
        angles = (np.pi * labels / classes)[:, None, None]
        top, left = rng.uniform(-0.2, 0.2, (2, count, 1, 1))
        disc = np.hypot(down - top, across - left) < rng.uniform(0.6, 0.8, (count, 1, 1))
        stripes = np.cos(9 * ((down - top) * np.sin(angles) + (across - left) * np.cos(angles)))
        images = (disc * (stripes + 1) / 2)[..., None] * rng.uniform(100, 255, (count, 1, 1, channels))
        splits[name] = Split(images.astype(np.uint8)[..., 0] if channels == 1 else images.astype(np.uint8), labels)
    return Dataset(splits, classes)
