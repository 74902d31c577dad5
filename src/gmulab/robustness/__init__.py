"""How any classifier's accuracy falls on corrupted images. Every `gmulab` command loads this, so it imports little."""

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike
    from torch import Tensor, nn

__all__ = ["adapt", "evaluate"]

BATCH_SIZE = 64
# How far adaptation moves batch norm's statistics. docs/robustness.md says how it was chosen.
STRENGTH = 1 / 3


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

    `low` and `high` are its 95% interval.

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
        return scorer.score(lambda part: x[part], y, x.shape[1:], settings).table()


def adapt(model: "nn.Module", images: "ArrayLike | Tensor", *, strength: float = STRENGTH) -> "nn.Module":
    """A copy of `model` in evaluation mode, with its batch norm fitted to unlabelled `images` of the kind it will meet.

    A tensor of floats is given to the model as it is. uint8 images, (N, H, W) or (N, H, W, 3), become floats
    (n, C, H, W) in [0, 1]. The stored statistics move towards those of the images, by the share `strength` on average.
    """
    from gmulab.robustness.copying import adapted_copy

    return adapted_copy(model, images, strength)
