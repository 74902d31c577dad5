"""How any classifier's accuracy falls on corrupted images. Every `gmulab` command loads this, so it stays light."""

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

__all__ = ["evaluate"]

BATCH_SIZE = 64


def evaluate(
    predict: Callable[..., Any],
    images: "ArrayLike",
    labels: "ArrayLike",
    *,
    suite: str,
    corruptions: Sequence[str] | None = None,
    severities: Sequence[int] | None = None,
    seed: int = 0,
    batch_size: int = BATCH_SIZE,
    progress: bool = False,
) -> "pd.DataFrame":
    """The `accuracy` of `predict` at each `corruption` and `severity` of `suite`. "clean" comes first, at severity 0.

    `images` are uint8, (N, H, W) or (N, H, W, 3), and `labels` are (N,). `predict` is a function from a batch of such
    images to labels (n,) or scores (n, classes), or a torch module, which is given floats (n, C, H, W) in [0, 1].
    It sees the pixels that `corrupt(images, corruption, suite=suite, severity=severity, seed=seed)` would return.
    """
    from gmulab.robustness.predictors import as_function
    from gmulab.robustness.scoring import CLEAN, Scorer, checked_arrays, settings_of, strength_warnings

    x, y = checked_arrays(images, labels)
    settings = [CLEAN, *settings_of(suite, corruptions, severities)]
    for sentence in strength_warnings(suite, x.shape[1:]):
        warnings.warn(sentence, stacklevel=2)
    with as_function(predict) as function:
        scorer = Scorer(function, suite, seed, batch_size, progress)
        return scorer.score(lambda part: x[part], y, x.shape[1:], settings)
