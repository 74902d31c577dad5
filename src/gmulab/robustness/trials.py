"""Using clean images to find a model's pixel scale, and to check the order of its classes."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import binomtest
from tqdm import tqdm

from gmulab.errors import GmulabError
from gmulab.robustness.classes import HOW_TO_LIST
from gmulab.robustness.feeding import Feeder
from gmulab.robustness.folder import Folder
from gmulab.robustness.predictors import NotANumberError, as_labels
from gmulab.robustness.scales import HOW_TO_GIVE, USUAL_SCALES, Scale

# The search for a scale reads a round of images at a time, and ends when one scale is left.
ROUND_IMAGES = 64
MOST_IMAGES = 1024
CHECK_IMAGES = 256
# This is strict because the search tests several scales, and tests them again after each round.
SIGNIFICANCE = 0.002
GUESSING_SIGNIFICANCE = 0.01
# The best scale is checked against its neighbours, which have its mean shifted and its std multiplied by these. A shift
# is a share of the range from black to white.
MEAN_SHIFTS = (0, -0.25, 0.25)
STD_FACTORS = (1, 0.5, 0.75, 1.5, 2)
GREY_IMAGENET = Scale((0.449,), (0.226,))
# The order of the classes is in doubt only if another order adds this much accuracy. A model that merely confuses a few
# similar classes gains less.
LEAST_GAIN = 0.1


@dataclass(frozen=True)
class Trial:
    """Clean images in a random order, with their `labels`."""

    folder: Folder
    labels: np.ndarray

    def rounds(self, most: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, min(most, len(self.labels)), ROUND_IMAGES):
            part = slice(start, min(most, start + ROUND_IMAGES))
            yield self.folder.read(part), self.labels[part]


@dataclass(frozen=True)
class Finding:
    """The `best` scale, the `rivals` that clean accuracy cannot tell from it, and the `evidence` in words."""

    best: Scale
    rivals: list[Scale]
    evidence: str


def find_scale(feeder: Feeder, trial: Trial) -> Finding:
    """The usual scale under which the model does best. It is an error if there are signs that this scale is wrong."""
    hits = {scale: np.zeros(0, bool) for scale in _candidates(feeder, trial)}
    contenders = list(hits)
    rounds = math.ceil(len(trial.labels) / ROUND_IMAGES)
    for images, labels in tqdm(trial.rounds(MOST_IMAGES), "Finding the scale", rounds, leave=False, disable=None):
        for scale in contenders:
            hits[scale] = np.append(hits[scale], _hits(feeder, scale, images, labels))
        best = max(contenders, key=lambda scale: hits[scale].sum())
        contenders = [scale for scale in contenders if not _is_better(hits[best], hits[scale])]
        if len(contenders) == 1 and _beats_guessing(hits[best], trial.labels):
            break
    evidence = _evidence(hits)
    if not _beats_guessing(hits[best], trial.labels):
        raise GmulabError(
            "the model's file does not give the scale of its pixels, and under no usual scale does it clearly beat "
            f"guessing the commonest class, which scores {_commonest_share(trial.labels):.1%}. {evidence}\n"
            f"{HOW_TO_GIVE} Check the order of its classes too (--classes)."
        )
    # A candidate with no name is only our estimate of the scale used in training. It can cast doubt on the usual
    # scales, but cannot be the answer.
    usual = [scale for scale in contenders if scale.name]
    if not usual:
        raise _no_usual_scale(evidence)
    best = max(usual, key=lambda scale: hits[scale].sum())
    _check_neighbours(feeder, best, trial, hits[best])
    return Finding(best, [scale for scale in contenders if scale != best], evidence)


def check_class_order(feeder: Feeder, trial: Trial, rule: str) -> None:
    """Stop if the model does far better with its outputs matched to the folders in another way than by this `rule`."""
    predicted = np.concatenate([as_labels(feeder(images)) for images, _ in trial.rounds(CHECK_IMAGES)]).astype(int)
    labels = trial.labels[: len(predicted)]
    # An order scores too well on the images that it was fitted to, so each half is scored with the other's order.
    rematched = np.zeros(len(labels), bool)
    even = np.arange(len(labels)) % 2 == 0
    for half in (even, ~even):
        outputs = _best_order(labels[~half], predicted[~half])
        rematched[half] = [outputs.get(label, -1) for label in labels[half]] == predicted[half]
    hits = predicted == labels
    gain = rematched.mean() - hits.mean()
    if gain >= LEAST_GAIN and _is_better(rematched, hits) and _beats_guessing(rematched, labels):
        raise GmulabError(
            f"the order of the model's classes is in doubt. With the folders matched to its outputs {rule}, it scores "
            f"{hits.mean():.1%} on {len(hits):,} clean images, but in another order {rematched.mean():.1%}. "
            f"{HOW_TO_LIST}. If the order is right, check the scale of the pixels (--normalize). "
            "A model that was trained on other classes than your folders cannot be checked on them."
        )


def _candidates(feeder: Feeder, trial: Trial) -> list[Scale]:
    """The usual scales, and estimates of the scales that people compute from their own training images."""
    bgr = feeder.scale.bgr
    scales = [replace(scale, bgr=bgr) for scale in USUAL_SCALES.values() if scale.fits(feeder.channels)]
    standardised = _standardising(trial.folder.read(slice(ROUND_IMAGES)), bgr)
    centred_bytes = replace(standardised, std=USUAL_SCALES["0..255"].std)
    for scale in [standardised, centred_bytes, *([GREY_IMAGENET] if feeder.channels == 1 else [])]:
        # We skip an estimate that is near another candidate, since accuracy could not tell the two apart. Most sets of
        # photographs have nearly ImageNet's statistics.
        if not any(_is_near(scale, other) for other in scales):
            scales.append(scale)
    return scales


def _is_near(scale: Scale, other: Scale) -> bool:
    return np.allclose(scale.mean, other.mean, atol=0.1) and np.allclose(scale.std, other.std, rtol=0.35)


def _check_neighbours(feeder: Feeder, best: Scale, trial: Trial, known_hits: np.ndarray) -> None:
    """Raise an error if a scale near `best` scores clearly higher, which suggests that `best` is not the model's.

    `known_hits` are the results of `best` on the trial's first images.
    """
    labels = trial.labels[:CHECK_IMAGES]
    images = trial.folder.read(slice(CHECK_IMAGES))
    seen = min(len(known_hits), len(labels))
    right = np.append(known_hits[:seen], _hits(feeder, best, images[seen:], labels[seen:]))
    for scale in tqdm(_neighbours(best, images), "Checking the scale", leave=False, disable=None):
        # To save time, we first try a neighbour only on the images that `best` got wrong, and assume that it gets the
        # others right. Most neighbours fail to beat `best` even then, and need no more images.
        hits = right.copy()
        hits[~right] = _hits(feeder, scale, images[~right], labels[~right])
        untried = np.flatnonzero(right)
        while len(untried) and _is_better(hits, right):
            part, untried = np.split(untried, [ROUND_IMAGES])
            hits[part] = _hits(feeder, scale, images[part], labels[part])
        if _is_better(hits, right):
            raise _no_usual_scale(_evidence({best: right, scale: hits}))


def _neighbours(scale: Scale, images: np.ndarray) -> list[Scale]:
    means = [tuple(value + shift for value in scale.mean) for shift in MEAN_SHIFTS]
    means.append(_standardising(images, scale.bgr).mean)
    stds = [tuple(value * factor for value in scale.std) for factor in STD_FACTORS]
    neighbours = [Scale(mean, std, scale.bgr) for mean, std in product(means, stds)]
    if images.ndim == 4:
        neighbours.append(replace(scale, bgr=not scale.bgr))
    return [neighbour for neighbour in neighbours if neighbour != scale]


def _standardising(images: np.ndarray, bgr: bool) -> Scale:
    """The scale that gives each channel of the first round of `images` a mean of 0 and a deviation of 1."""
    pixels = images[:ROUND_IMAGES].reshape(-1, 3 if images.ndim == 4 else 1)
    if bgr:
        pixels = pixels[:, ::-1]
    mean = pixels.mean(0) / 255
    std = pixels.std(0).clip(min=1) / 255
    return Scale(tuple(mean.round(3).tolist()), tuple(std.round(3).tolist()), bgr)


def _hits(feeder: Feeder, scale: Scale, images: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether the model gets each image right on this `scale`."""
    if not len(images):
        return np.zeros(0, bool)
    try:
        return as_labels(replace(feeder, scale=scale)(images)) == labels
    except NotANumberError:
        return np.zeros(len(images), bool)


def _is_better(first: np.ndarray, second: np.ndarray) -> bool:
    """McNemar's exact test, on whether each of the same images was classified correctly."""
    wins = int((first & ~second).sum())
    losses = int((second & ~first).sum())
    return wins > losses and binomtest(wins, wins + losses, alternative="greater").pvalue < SIGNIFICANCE


def _beats_guessing(hits: np.ndarray, labels: np.ndarray) -> bool:
    """Whether `hits` are significantly better than always naming the commonest class.

    On a wrong scale a model often names one class for everything, which scores well if that class is common.
    """
    commonest = _commonest_share(labels[: len(hits)])
    return binomtest(int(hits.sum()), len(hits), commonest, alternative="greater").pvalue < GUESSING_SIGNIFICANCE


def _commonest_share(labels: np.ndarray) -> float:
    return np.bincount(labels).max() / len(labels)


def _best_order(labels: np.ndarray, predicted: np.ndarray) -> dict[int, int]:
    """The output for each label, with none used twice, under which most predictions are right."""
    folders, rows = np.unique(labels, return_inverse=True)
    outputs, columns = np.unique(predicted, return_inverse=True)
    counts = np.zeros((len(folders), len(outputs)))
    np.add.at(counts, (rows, columns), 1)
    return {folders[row]: outputs[column] for row, column in zip(*linear_sum_assignment(-counts), strict=True)}


def _evidence(hits: Mapping[Scale, np.ndarray]) -> str:
    ranked = sorted(hits, key=lambda scale: (-len(hits[scale]), -np.mean(hits[scale])))
    scores = [f"{sum(hits[scale]):,} of {len(hits[scale]):,} with {scale.as_options()}" for scale in ranked]
    return f"Clean images that it got right: {'; '.join(scores)}."


def _no_usual_scale(evidence: str) -> GmulabError:
    return GmulabError(
        "the model's file does not give the scale of its pixels, and it seems to be none of the usual ones. "
        f"{evidence}\n{HOW_TO_GIVE} Add --bgr if it takes blue first."
    )
