import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from skimage.color import hsv2rgb, rgb2hsv

from gmulab.corruptions import batches, corrupt, names, severities
from gmulab.corruptions.blur import wide_glass
from gmulab.corruptions.suites import PAPER, SUITES
from gmulab.errors import GmulabError

KINDS = [(suite, name) for suite in SUITES for name in SUITES[suite]]
COLOUR_IMAGES = arrays(np.uint8, st.tuples(st.just(2), st.integers(8, 20), st.integers(8, 20), st.just(3)))


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def strongest(images, suite, name, **options):
    return corrupt(images, name, suite=suite, severity=severities(suite)[-1], **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("suite", "name"), KINDS)
def test_any_size_and_colour_keeps_its_shape_and_leaves_the_input_alone(suite, name):
    flat = [np.full((1, 8, 8, 3), level, np.uint8) for level in (0, 255)]
    for images in [noise(0, 28, 28), noise(1, 8, 8), noise(2, 9, 41, 3), noise(2, 40, 13, 1)[:, ::-1], *flat]:
        for severity in {1, severities(suite)[-1]}:
            before = images.copy()
            result = corrupt(images, name, suite=suite, severity=severity)
            assert (result.shape, result.dtype) == (images.shape, np.uint8)
            assert np.array_equal(images, before)


@pytest.mark.parametrize("suite", SUITES)
def test_identity_keeps_every_grey_level(suite):
    images = np.arange(256, dtype=np.uint8).reshape(1, 16, 16)
    assert np.array_equal(corrupt(images, "identity", suite=suite), images)


@pytest.mark.parametrize(("suite", "name"), KINDS)
def test_the_seed_alone_decides_and_each_image_has_its_own_draw(suite, name, monkeypatch):
    # Some kinds have only two outcomes, so it takes several images to see a difference.
    monkeypatch.setattr(batches, "BATCH_PIXELS", 8 * 12 * 12 * 3)
    images = noise(1, 12, 12, 3).repeat(16, 0)
    first, again, other = (strongest(images, suite, name, seed=seed) for seed in (1, np.int64(1), 2))
    assert np.array_equal(first, again) and not np.array_equal(first, images)
    is_random = not np.array_equal(first, other)
    assert np.array_equal(first[:8], first[8:]) != is_random, "between batches"
    assert np.array_equal(first[::2], first[1::2]) != is_random, "within a batch"


@given(COLOUR_IMAGES)
def test_brightness_and_saturation_equal_a_round_trip_through_hsv(images):
    for name, scale, offset in [("brightness", (1, 1, 1), (0, 0, 0.3)), ("saturate", (1, 2.5, 1), (0, 0.2, 0))]:
        expected = hsv2rgb((rgb2hsv(images) * scale + offset).clip(0, 1)) * 255
        assert np.abs(strongest(images, "cifar", name) - expected).max() < 1.01


def test_the_suites_are_whole_and_hold_the_papers_subsets():
    assert [len(names(suite)) for suite in SUITES] == [15, 18, 18] and names("cifar") == names("imagenet")
    assert set(names("mnist")) - set(PAPER["mnist"]) == {"shear", "scale", "rotate", "translate", "stripe"}
    added = {"gaussian_noise", "speckle_noise", "zoom_blur", "snow", "jpeg_compression"}
    assert set(names("cifar")) - set(PAPER["cifar"]) == added
    assert [len(PAPER[suite]) for suite in PAPER] == [10, 13]


@pytest.mark.parametrize("reach", [1, 2, 4])
def test_wide_glass_equals_a_loop_over_the_pixels(reach):
    images = noise(2, 15, 19, 3)
    expected, rng = images.copy(), np.random.default_rng(0)
    for _ in range(2):
        down, right = rng.integers(-reach, reach, (2, 2, 15 - 2 * reach, 19 - 2 * reach))
        for place in reversed(list(np.ndindex(down.shape))):
            image, row, column = np.add(place, (0, reach + 1, reach + 1))
            expected[image, row, column] = expected[image, row + down[place], column + right[place]]
    ours = wide_glass(images / np.float32(255), np.random.default_rng(0), 0, reach, 2)
    assert np.array_equal(np.rint(255 * ours), expected)


@given(COLOUR_IMAGES)
def test_pixelate_equals_pillow(images):
    image = Image.fromarray(images[1])
    small = image.resize([int(side * 0.65) for side in image.size], Image.Resampling.BOX)
    assert np.array_equal(strongest(images, "cifar", "pixelate")[1], small.resize(image.size, Image.Resampling.BOX))


@pytest.mark.parametrize(
    ("images", "name", "options", "message"),
    [
        (noise(1, 28, 28), "fog", {"suite": "mnst"}, 'did you mean "mnist"'),
        (noise(1, 28, 28), "zig_zag", {"suite": "mnist"}, 'did you mean "zigzag"'),
        (noise(1, 28, 28), "fog", {"suite": "mnist", "severity": 3}, "has one severity"),
        (noise(1, 32, 32, 3), "fog", {"suite": "cifar"}, "needs one from 1 to 5"),
        (noise(1, 32, 32, 3), "fog", {"suite": "cifar", "severity": 0}, "needs one from 1 to 5"),
        (noise(1, 32, 32, 3), "frost", {"suite": "cifar", "severity": 1}, "released archive"),
        (noise(1, 28, 28) / 255, "fog", {"suite": "mnist"}, "must be uint8"),
        (noise(28, 28), "fog", {"suite": "mnist"}, r"image\[None\]"),
        (noise(32, 32, 3), "fog", {"suite": "mnist"}, r"image\[None\]"),
        (noise(1, 3, 32, 32), "fog", {"suite": "mnist"}, "channels last"),
    ],
)
def test_bad_input_is_refused_with_a_remedy(images, name, options, message):
    with pytest.raises(GmulabError, match=message):
        corrupt(images, name, **options)
