"""The corruptions of MNIST-C, CIFAR-10-C and ImageNet-C, batched and seeded. Listing them does not import numpy."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from gmulab.corruptions.suites import names, recipe, severities
from gmulab.seeds import derive_seed

if TYPE_CHECKING:
    import numpy as np

__all__ = ["corrupt", "names", "severities"]


def corrupt(images: "np.ndarray", name: str, *, suite: str, severity: int | None = None, seed: int = 0) -> "np.ndarray":
    """A corrupted copy of uint8 `images`, shaped (N, H, W) or (N, H, W, 3).

    `suite` is "mnist", which has one severity, or "cifar" or "imagenet", which need a `severity` from 1 to 5.
    """
    return corrupter(name, suite, severity, seed)(images)


def corrupter(name: str, suite: str, severity: int | None, seed: int) -> Callable[["np.ndarray"], "np.ndarray"]:
    """A function that corrupts images, and that keeps one random generator across its calls.

    Calling it on successive parts of `batches.batch_length` images gives the same pixels as one call on the whole set.
    """
    import numpy as np

    from gmulab.corruptions.batches import apply

    function, arguments = recipe(suite, name, severity)
    rng = np.random.default_rng(derive_seed("corruption", suite, name, int(severity or 1), int(seed)))
    # MNIST-C rounds its results to whole grey levels, and the other suites truncate them.
    return lambda images: apply(images, function, arguments, rng, nearest=suite == "mnist")
