"""One image under a corruption, at a strength that the user chooses."""

import numpy as np

from gmulab.corruptions import corrupt
from gmulab.corruptions.batches import apply
from gmulab.corruptions.suites import recipe
from gmulab.seeds import derive_seed

FULL_STRENGTH = 5
# These move the image's content, so mixing their result with the clean image would show the content twice. Instead we
# weaken each one's last argument, which is an angle, a distance or a factor. This table gives the value at which that
# argument has no effect.
NEUTRAL = {"motion_blur": 0, "rotate": 0, "scale": 1, "shear": 0, "translate": 0}


def corrupted(image: np.ndarray, suite: str, name: str, strength: int) -> np.ndarray:
    """`image` under the corruption `name`, at a `strength` from 0, which is clean, to the benchmark's strongest."""
    if strength == 0:
        return image
    if suite != "mnist":
        return corrupt(image[None], name, suite=suite, severity=strength)[0]
    # MNIST-C has only one severity, so the lower strengths are our own.
    share = strength / FULL_STRENGTH
    if name in NEUTRAL:
        return _moved_less(image, name, share)
    full = corrupt(image[None], name, suite=suite)[0]
    return np.rint(image + share * (full.astype(float) - image)).astype(np.uint8)


def _moved_less(image: np.ndarray, name: str, share: float) -> np.ndarray:
    function, arguments = recipe("mnist", name, None)
    amount = share * arguments[-1] + (1 - share) * NEUTRAL[name]
    # This is the seed that `corrupt` uses, so every strength moves the image the same way as the benchmark does.
    seed = derive_seed("corruption", "mnist", name, 1, 0)
    return apply(image[None], function, (*arguments[:-1], amount), seed, nearest=True)[0]
