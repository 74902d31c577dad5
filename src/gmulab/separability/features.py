"""Random features σ(Wx)."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from gmulab.errors import GmulabError, did_you_mean

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda z: np.maximum(z, 0),
    "leaky_relu": lambda z: np.maximum(z, 0.01 * z),
    "elu": lambda z: np.maximum(z, 0) + np.expm1(np.minimum(z, 0)),
    "gelu": lambda z: z * ndtr(z),
    "quadratic": np.square,
}


def random_features(x: np.ndarray, weights: np.ndarray, activation: str = "quadratic") -> np.ndarray:
    """The features (n, D), in float64, of points `x` (n, d) under `weights` (D, d)."""
    if activation not in ACTIVATIONS:
        raise GmulabError(f'unknown activation "{activation}"{did_you_mean(activation, ACTIVATIONS)}')
    return ACTIVATIONS[activation](np.asarray(x, dtype=np.float64) @ np.transpose(weights))
