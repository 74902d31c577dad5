"""Accuracy under each corruption, for images that are read a part at a time."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from gmulab.corruptions import corrupter, suites
from gmulab.corruptions.batches import batch_length, check_images
from gmulab.errors import GmulabError
from gmulab.robustness.predictors import count_correct

# Between the 32 pixels and the 224 that the suites' strengths were chosen for.
LARGE_SIDE = 96
# Two accuracies that are no further apart than this count as the same result.
MOST_GAP = 0.01


class Setting(NamedTuple):
    corruption: str
    severity: int


CLEAN = Setting("clean", 0)


@dataclass
class RivalDiffersError(Exception):
    """The rival at this position gets another accuracy under this `setting`."""

    setting: Setting
    rival: int


@dataclass(frozen=True)
class Scorer:
    """`predict` takes up to `batch_size` uint8 images, and returns their labels or scores.

    Its `rivals` see the same images, and scoring stops as soon as one of them is found to get another result.
    """

    predict: Callable[[np.ndarray], Any]
    suite: str
    seed: int
    batch_size: int
    progress: bool
    rivals: Sequence[Callable[[np.ndarray], Any]] = ()

    def score(
        self, read: Callable[[slice], np.ndarray], labels: np.ndarray, shape: Sequence[int], settings: Sequence[Setting]
    ) -> pd.DataFrame:
        """One row for each setting. `read` returns a slice of the images, each of which has this `shape`."""
        if self.batch_size < 1:
            raise GmulabError(f"batch_size must be at least 1, not {self.batch_size}.")
        corrupters = [self.corrupter(setting) for setting in settings]
        # Parts of whole corruption batches get the same random draws as the whole set would.
        length = batch_length(shape) * max(1, self.batch_size // batch_length(shape))
        correct = np.zeros(len(settings), int)
        correct_of_rivals = np.zeros((len(settings), len(self.rivals)), int)
        with self._progress_bar(len(labels) * len(settings)) as bar:
            for part in _slices(len(labels), length):
                images = read(part)
                truth = labels[part]
                for index, corrupt in enumerate(corrupters):
                    corrupted = corrupt(images)
                    for batch in _slices(len(images), self.batch_size):
                        correct[index] += count_correct(self.predict(corrupted[batch]), truth[batch])
                        for number, rival in enumerate(self.rivals):
                            correct_of_rivals[index, number] += count_correct(rival(corrupted[batch]), truth[batch])
                        bar.update(len(truth[batch]))
                    gaps = np.abs(correct_of_rivals[index] - correct[index]) / len(labels)
                    if (gaps > MOST_GAP).any():
                        raise RivalDiffersError(settings[index], int(gaps.argmax()))
        return pd.DataFrame(settings).assign(accuracy=correct / len(labels))

    def corrupter(self, setting: Setting) -> Callable[[np.ndarray], np.ndarray]:
        """Clean images are copied, since `predict` may write to what it is given."""
        return np.array if setting == CLEAN else corrupter(setting.corruption, self.suite, setting.severity, self.seed)

    def _progress_bar(self, total: int) -> tqdm:
        # A log file keeps every update, so it gets few.
        seconds = 0.2 if sys.stderr.isatty() else 20
        options = {"mininterval": seconds, "maxinterval": 2 * seconds, "smoothing": 0, "disable": not self.progress}
        return tqdm(desc="Scoring", total=total, unit=" images", **options)


def settings_of(suite: str, corruptions: Sequence[str] | None, severities: Sequence[int] | None) -> list[Setting]:
    """Each of the `corruptions` at each of the `severities`. None means all that the suite has."""
    if isinstance(corruptions, str) or isinstance(severities, int):
        raise GmulabError('corruptions and severities are lists, as in corruptions=["fog"], severities=[3].')
    names = dict.fromkeys(suites.names(suite) if corruptions is None else corruptions)
    levels = sorted(set(suites.severities(suite) if severities is None else severities))
    settings = [Setting(name, level) for name in names for level in levels]
    for setting in settings:
        suites.recipe(suite, *setting)
    return settings


def suite_for(shape: Sequence[int]) -> str:
    """The suite whose strengths suit images of this `shape`, (H, W) or (H, W, 3)."""
    if min(shape[:2]) >= LARGE_SIDE:
        return "imagenet"
    return "mnist" if len(shape) == 2 else "cifar"


def strength_warnings(suite: str, shape: Sequence[int]) -> list[str]:
    """A sentence, if the strengths of `suite` were chosen for images of quite another size than `shape`."""
    suitable = suite_for(shape)
    if (suite == "imagenet") == (suitable == "imagenet"):
        return []
    side, effect = (224, "harsh") if suite == "imagenet" else (32, "mild")
    return [
        f'The suite "{suite}" is meant for images of about {side} pixels, and is {effect} on these of '
        f'{shape[1]} x {shape[0]}. Use the suite "{suitable}".'
    ]


def checked_arrays(images: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    try:
        x, y = np.asarray(images), np.asarray(labels)
    except ValueError as error:
        raise GmulabError(f"images must all have one shape, so resize them first ({error})") from error
    check_images(x)
    if not len(x) or y.shape != (len(x),):
        raise GmulabError(
            f"there are {len(x):,} images, and the labels are shaped {y.shape}. "
            "Give at least one image, and one class for each."
        )
    if pd.isna(y).any():
        raise GmulabError("some labels are missing. Leave those images out.")
    return x, y


def _slices(rows: int, length: int) -> list[slice]:
    return [slice(start, start + length) for start in range(0, rows, length)]
