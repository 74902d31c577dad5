"""The playground's strengths of a corruption."""

import numpy as np
import pytest
from scipy import ndimage

from gmulab.corruptions import corrupt, names
from gmulab.play.corrupting import corrupted


@pytest.mark.parametrize(("suite", "shape", "severity"), [("mnist", (28, 28), None), ("cifar", (32, 32, 3), 5)])
def test_full_strength_is_the_benchmark_and_none_is_clean(suite, shape, severity):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for name in names(suite):
        wanted = corrupt(image[None], name, suite=suite, severity=severity)[0]
        assert np.array_equal(corrupted(image, suite, name, 5), wanted)
        assert np.array_equal(corrupted(image, suite, name, 0), image)


@pytest.fixture
def dot():
    image = np.zeros((28, 28), np.uint8)
    image[4:7, 4:7] = 255
    return image


@pytest.mark.parametrize("name", ["rotate", "scale", "shear", "translate"])
def test_a_lower_strength_moves_one_whole_copy_part_of_the_way(dot, name):
    images = [corrupted(dot, "mnist", name, strength) for strength in range(6)]
    assert min(image.max() for image in images) > 240
    moves = np.array([ndimage.center_of_mass(image) for image in images]) - ndimage.center_of_mass(dot)
    progress = moves @ moves[-1] / (moves[-1] @ moves[-1])
    np.testing.assert_allclose(progress, np.linspace(0, 1, 6), atol=0.06)


def test_a_lower_strength_shortens_the_streak_of_motion_blur(dot):
    lengths = [corrupted(dot, "mnist", "motion_blur", strength).any(0).sum() for strength in (0, 1, 3)]
    assert lengths[0] < lengths[1] < lengths[2]
    assert lengths[1] <= 5
