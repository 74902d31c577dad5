"""The corruptions of MNIST-C and CIFAR-10-C, batched and seeded. Listing them does not import numpy."""

from typing import TYPE_CHECKING

from gmulab.corruptions.suites import recipe
from gmulab.seeds import derive_seed

if TYPE_CHECKING:
    import numpy as np

__all__ = ["corrupt"]


def corrupt(images: "np.ndarray", name: str, *, suite: str, severity: int | None = None, seed: int = 0) -> "np.ndarray":
    """A corrupted copy of uint8 `images`, shaped (N, H, W) or (N, H, W, 3).

    `suite` is "mnist", which has one severity, or "cifar", which needs a `severity` from 1 to 5.
    """
    from gmulab.corruptions.batches import apply

    function, arguments = recipe(suite, name, severity)
    seed = derive_seed("corruption", suite, name, int(severity or 1), int(seed))
    # MNIST-C rounds its results to whole grey levels, and CIFAR-10-C truncates them.
    return apply(images, function, arguments, seed, nearest=suite == "mnist")
