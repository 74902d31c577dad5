"""Our generators against what the published ones made of the same real images."""

import os

import numpy as np
import pytest

from gmulab.corruptions import corrupt
from gmulab.corruptions.blur import streak
from gmulab.corruptions.suites import SUITES, severities

DETERMINISTIC = {"brightness", "canny_edges", "contrast", "defocus_blur", "gaussian_blur", "pixelate", "saturate"}
DETERMINISTIC |= {"jpeg_compression", "scale", "stripe", "zoom_blur"}
# These only toss coins, so each published image is one of a few that we can make too.
FEW_OUTCOMES = {"rotate": 2, "shear": 2, "translate": 4}
CASES = [(suite, name, severity) for suite in SUITES for name in SUITES[suite] for severity in severities(suite)]
RANDOM_CASES = [case for case in CASES if case[1] not in DETERMINISTIC]
FILES = {"mnist": "mnist_c_*.npz", "cifar": "cifar10_c_*.npz", "imagenet": "imagenet_c_*.npz"}
# Photographs are slow, so few are used, and each random kind is tried at one severity, unless this is set.
THOROUGH = bool(os.environ.get("GMULAB_ALL_REFERENCES"))


class References(dict):
    def __missing__(self, name):
        pytest.skip(f"no published output for {name}")


@pytest.fixture(scope="module")
def references(shared):
    folder = shared / "data/corruption_references"
    found = {suite: References() for suite in FILES}
    for suite, pattern in FILES.items():
        for file in folder.glob(pattern):
            for name, array in np.load(file).items():
                found[suite][name] = array[None] if suite == "mnist" and name in SUITES[suite] else array
    return found


def statistics(clean, corrupted):
    """Each image's mean, mean change, and horizontal and vertical gradient energy, as (n, 4)."""
    x = corrupted.astype(float)
    maps = (x, np.abs(x - clean), np.diff(x, axis=2) ** 2, np.diff(x, axis=1) ** 2)
    return np.stack([values.reshape(len(x), -1).mean(1) for values in maps], 1)


def standard_errors_apart(clean, reference, suite, name, severity):
    """`reference` is the published images, or for photographs only their statistics."""
    draws = [corrupt(clean, name, suite=suite, severity=severity, seed=s) for s in range(1 + (suite != "imagenet"))]
    ours = np.mean([statistics(clean, draw) for draw in draws], 0)
    gaps = ours - (reference if suite == "imagenet" else statistics(clean, reference))
    return np.abs(gaps.mean(0)) / gaps.std(0, ddof=1) * np.sqrt(len(gaps))


@pytest.mark.parametrize(("suite", "name", "severity"), [case for case in CASES if case[1] in DETERMINISTIC])
def test_deterministic_kinds_are_within_one_grey_level(references, suite, name, severity):
    reference = references[suite][name][severity - 1]
    ours = corrupt(references[suite]["clean"][: len(reference)], name, suite=suite, severity=severity)
    gaps = np.abs(ours.astype(int) - reference)
    # A factor such as 2 or 0.2 gives many whole results, which the published code's rounding drops by a level.
    assert gaps.max() <= 1 and gaps.mean() < (0.25 if suite == "imagenet" else 0.1)


@pytest.mark.parametrize("name", FEW_OUTCOMES)
def test_each_moved_reference_is_one_of_our_outcomes_and_all_occur(references, name):
    matched = set()
    for clean, moved in zip(references["mnist"]["clean"][:16], references["mnist"][name][0], strict=False):
        outcomes = corrupt(np.tile(clean, (24, 1, 1)), name, suite="mnist")
        gaps = np.abs(outcomes.astype(int) - moved).max((1, 2))
        assert gaps.min() <= 1
        matched.add(gaps.argmin())
    assert len(matched) == FEW_OUTCOMES[name]


@pytest.mark.parametrize(("suite", "name", "severity"), [case for case in RANDOM_CASES if case[0] != "imagenet"])
def test_random_kinds_are_within_sampling_noise(references, suite, name, severity):
    # Some 240 statistics are compared, so chance alone would pass three standard errors now and then.
    clean, reference = references[suite]["clean"], references[suite][name][severity - 1]
    assert standard_errors_apart(clean, reference, suite, name, severity).max() < 4


@pytest.mark.parametrize(
    ("name", "severity"), [case[1:] for case in RANDOM_CASES if case[0] == "imagenet" and (THOROUGH or case[2] == 3)]
)
def test_random_kinds_on_photographs_are_within_sampling_noise(references, name, severity):
    photos, count = references["imagenet"], None if THOROUGH else 12
    clean, reference = photos["clean"][:count], photos[name][severity - 1, :count]
    assert standard_errors_apart(clean, reference, "imagenet", name, severity).max() < 4


@pytest.mark.parametrize(
    "name", ["gaussian_noise", "snow", "glass_blur", "impulse_noise", "motion_blur", "shot_noise", "spatter"]
)
def test_the_statistics_tell_neighbouring_severities_apart(references, name):
    clean, reference = references["cifar"]["clean"], references["cifar"][name][4]
    assert standard_errors_apart(clean, reference, "cifar", name, 4).max() > 4


def test_each_motion_blurred_reference_is_our_streak_at_some_angle(references):
    angles = np.radians(np.linspace(-45, 45, 91))
    for clean, blurred in zip(references["mnist"]["clean"][:5], references["mnist"]["motion_blur"][0], strict=False):
        candidates = streak(np.tile(clean[..., None] / np.float32(255), (91, 1, 1, 1)), angles, 10, 3)
        assert np.abs(candidates[..., 0] * 255 - blurred).max((1, 2)).min() < 2.5
