"""The marks that lossy compression leaves."""

from io import BytesIO

import numpy as np
from numpy.random import Generator
from PIL import Image

from gmulab.corruptions.pixels import to_bytes


def jpeg_compression(x: np.ndarray, rng: Generator, quality: int) -> np.ndarray:
    images = to_bytes(x[..., 0] if x.shape[-1] == 1 else x)
    for image in images:
        file = BytesIO()
        Image.fromarray(image).save(file, "JPEG", quality=quality)
        image[:] = np.asarray(Image.open(file))
    return images.reshape(x.shape) / np.float32(255)
