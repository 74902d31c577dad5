"""Our generators against what the published ones made of the same real images."""

import numpy as np
import pytest

from gmulab.corruptions import corrupt
from gmulab.corruptions.blur import streak
from gmulab.corruptions.suites import SUITES, severities

DETERMINISTIC = {"brightness", "canny_edges", "contrast", "defocus_blur", "gaussian_blur", "pixelate", "saturate"}
CASES = [(suite, name, severity) for suite in SUITES for name in SUITES[suite] for severity in severities(suite)]


@pytest.fixture(scope="module")
def references(shared):
    folder = shared / "data/corruption_references"
    mnist, cifar = (dict(np.load(folder / f"{name}_c_reference.npz")) for name in ("mnist", "cifar10"))
    return {"mnist": mnist | {name: mnist[name][None] for name in SUITES["mnist"]}, "cifar": cifar}


def statistics(clean, corrupted):
    """Each image's mean, mean change, and horizontal and vertical gradient energy, as (n, 4)."""
    x = corrupted.astype(float)
    maps = (x, np.abs(x - clean), np.diff(x, axis=2) ** 2, np.diff(x, axis=1) ** 2)
    return np.stack([values.reshape(len(x), -1).mean(1) for values in maps], 1)


def standard_errors_apart(clean, reference, suite, name, severity):
    ours = np.mean([statistics(clean, corrupt(clean, name, suite=suite, severity=severity, seed=s)) for s in (0, 1)], 0)
    gaps = ours - statistics(clean, reference)
    return np.abs(gaps.mean(0)) / gaps.std(0, ddof=1) * np.sqrt(len(gaps))


@pytest.mark.parametrize(("suite", "name", "severity"), [case for case in CASES if case[1] in DETERMINISTIC])
def test_deterministic_kinds_are_within_one_grey_level(references, suite, name, severity):
    ours = corrupt(references[suite]["clean"], name, suite=suite, severity=severity)
    gaps = np.abs(ours.astype(int) - references[suite][name][severity - 1])
    assert gaps.max() <= 1 and gaps.mean() < 0.1


@pytest.mark.parametrize(("suite", "name", "severity"), [case for case in CASES if case[1] not in DETERMINISTIC])
def test_random_kinds_are_within_sampling_noise(references, suite, name, severity):
    # Some 170 statistics are compared, so chance alone would pass three standard errors now and then.
    clean, reference = references[suite]["clean"], references[suite][name][severity - 1]
    assert standard_errors_apart(clean, reference, suite, name, severity).max() < 4


@pytest.mark.parametrize("name", ["glass_blur", "impulse_noise", "motion_blur", "shot_noise", "spatter"])
def test_the_statistics_tell_neighbouring_severities_apart(references, name):
    clean, reference = references["cifar"]["clean"], references["cifar"][name][4]
    assert standard_errors_apart(clean, reference, "cifar", name, 4).max() > 4


def test_each_motion_blurred_reference_is_our_streak_at_some_angle(references):
    angles = np.radians(np.linspace(-45, 45, 91))
    for clean, blurred in zip(references["mnist"]["clean"][:5], references["mnist"]["motion_blur"][0], strict=False):
        candidates = streak(np.tile(clean[..., None] / np.float32(255), (91, 1, 1, 1)), angles, 10, 3)
        assert np.abs(candidates[..., 0] * 255 - blurred).max((1, 2)).min() < 2.5
