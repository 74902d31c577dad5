"""Accuracy under each corruption, for images that are read a part at a time."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from tqdm import tqdm

from gmulab.corruptions import corrupter, suites
from gmulab.corruptions.batches import batch_length, check_images
from gmulab.errors import GmulabError
from gmulab.robustness.intervals import share_interval
from gmulab.robustness.predictors import are_correct

# Images with sides of at least this many pixels count as large. It lies between 32 and 224, the sizes that the suites'
# strengths were chosen for.
LARGE_SIDE = 96
# Two accuracies that are no further apart than this count as the same result.
MOST_GAP = 0.01


class Setting(NamedTuple):
    corruption: str
    severity: int


CLEAN = Setting("clean", 0)


@dataclass
class RivalDiffersError(Exception):
    """The function at the index `rival` of `Scorer.rivals` differs in accuracy from `predict` under `setting`."""

    setting: Setting
    rival: int


@dataclass(frozen=True)
class Hits:
    """Whether each image was right under each of `settings`, as (settings, images), without and with adaptation."""

    settings: list[Setting]
    plain: np.ndarray
    adapted: np.ndarray | None

    def __add__(self, other: "Hits") -> "Hits":
        adapted = None if self.adapted is None or other.adapted is None else np.vstack([self.adapted, other.adapted])
        return Hits(self.settings + other.settings, np.vstack([self.plain, other.plain]), adapted)

    def table(self) -> pd.DataFrame:
        """One row for each setting."""
        accuracies = self.plain.mean(axis=1)
        low, high = np.transpose([share_interval(accuracy, self.plain.shape[1]) for accuracy in accuracies])
        table = pd.DataFrame(self.settings).assign(accuracy=accuracies, low=low, high=high)
        return table if self.adapted is None else table.assign(accuracy_adapted=self.adapted.mean(axis=1))


@dataclass(frozen=True)
class Scorer:
    """Scores `predict`, which takes up to `batch_size` uint8 images and returns their labels or scores.

    `rivals` are other such functions, which get the same images. RivalDiffersError is raised as soon as the accuracy of
    one differs from that of `predict` by more than `MOST_GAP`. `adapted` also gets the same images, along with their
    setting, and its results are returned beside those of `predict`.
    """

    predict: Callable[[np.ndarray], Any]
    suite: str
    seed: int
    batch_size: int
    progress: bool
    rivals: Sequence[Callable[[np.ndarray], Any]] = ()
    adapted: Callable[[Setting, np.ndarray], Any] | None = None

    def score(
        self, read: Callable[[slice], np.ndarray], labels: np.ndarray, shape: Sequence[int], settings: Sequence[Setting]
    ) -> Hits:
        """`read` returns a slice of the images, each of which has this `shape`."""
        if self.batch_size < 1:
            raise GmulabError(f"batch_size must be at least 1, not {self.batch_size}.")
        corrupters = [corrupter_of(setting, self.suite, self.seed) for setting in settings]
        # Corruptions draw their random numbers a batch at a time. We read a whole number of those batches at once, so
        # that each image gets the same draws as if the whole set were corrupted in one call.
        length = batch_length(shape) * max(1, self.batch_size // batch_length(shape))
        plain = np.zeros((len(settings), len(labels)), bool)
        adapted = np.zeros_like(plain)
        correct_of_rivals = np.zeros((len(settings), len(self.rivals)), int)
        with self._progress_bar(len(labels) * len(settings)) as bar:
            for part in _slices(len(labels), length):
                images = read(part)
                for index, (setting, corrupt) in enumerate(zip(settings, corrupters, strict=True)):
                    corrupted = corrupt(images)
                    if self.adapted:
                        adapted[index, part] = self._hits(partial(self.adapted, setting), corrupted, labels[part])
                    plain[index, part] = self._hits(self.predict, corrupted, labels[part])
                    for number, rival in enumerate(self.rivals):
                        correct_of_rivals[index, number] += self._hits(rival, corrupted, labels[part]).sum()
                    bar.update(len(images))
                    gaps = np.abs(correct_of_rivals[index] - plain[index].sum()) / len(labels)
                    if (gaps > MOST_GAP).any():
                        raise RivalDiffersError(setting, int(gaps.argmax()))
        return Hits(list(settings), plain, adapted if self.adapted else None)

    def _hits(self, predict: Callable[[np.ndarray], Any], images: np.ndarray, labels: np.ndarray) -> np.ndarray:
        batches = _slices(len(images), self.batch_size)
        return np.concatenate([are_correct(predict(images[batch]), labels[batch]) for batch in batches])

    def _progress_bar(self, total: int) -> tqdm:
        # A log file keeps every update, so it gets few.
        seconds = 0.2 if sys.stderr.isatty() else 20
        options = {"mininterval": seconds, "maxinterval": 2 * seconds, "smoothing": 0, "disable": not self.progress}
        return tqdm(desc="Scoring", total=total, unit=" images", **options)


def corrupter_of(setting: Setting, suite: str, seed: int) -> Callable[[np.ndarray], np.ndarray]:
    """The function that applies `setting` to images. For CLEAN it copies them, since a model may write to its input."""
    return np.array if setting == CLEAN else corrupter(setting.corruption, suite, setting.severity, seed)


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
        x = np.asarray(images)
        y = np.asarray(labels)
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
