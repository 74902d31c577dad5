"""The standard scores that every model of a regression is fitted to."""

import numpy as np

from gmulab.errors import GmulabError


def standardize(y: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, dict[str, float]]:
    """The float32 standard scores of `y` (n,), and the `mean` and `deviation` that undo them."""
    y = y.astype(np.float64)
    with np.errstate(over="ignore", invalid="ignore"):
        mean = float(np.average(y, weights=weights))
        deviation = float(np.sqrt(np.average((y - mean) ** 2, weights=weights)))
    if not np.isfinite(deviation):
        raise GmulabError(
            "the target holds a gap, an infinity or a value past 1e150. Remove those rows, or rescale it."
        )
    return ((y - mean) / (deviation or 1)).astype(np.float32), {"mean": mean, "deviation": deviation}
