"""Views of a dataset, augmentation, and the subspaces that the figure shows."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.images import views as image_views
from gmulab.errors import GmulabError
from gmulab.nn import GMUConv2d
from gmulab.studies.images.vision.first_layer import subspaces
from gmulab.training.augment import augment


def view(x, severities=1, **options):
    data = Dataset({"test": Split(x, np.arange(len(x)))}, 2, details={"severities": severities})
    options = {"split": "test", "rows": None, "crop": None, "shape": None} | options
    return image_views.testing_view(Context(None, generated={"data": lambda: data}), **options).splits["test"]


def augmented(images, seed=0, **options):
    options = {"crop": None, "rotation": 0, "shift": 0, "probability": 1} | options
    return augment(images, torch.Generator().manual_seed(seed), **options)


@given(st.integers(1, 30), st.integers(1, 40))
def test_a_subset_takes_the_same_images_from_a_clean_set_and_from_every_severity(size, rows):
    clean, corrupted = (view(np.zeros((copies * size, 2, 2), np.uint8), copies, rows=rows).y for copies in (1, 5))
    assert len(set(clean)) == min(size, rows)
    assert np.array_equal(corrupted.reshape(5, -1), clean + size * np.arange(5)[:, None])


def test_test_images_are_cropped_centrally():
    x = np.zeros((1, 108, 96, 2), np.uint8)
    x[:, 22:86, 16:80] = 1
    assert np.array_equal(view(x, crop=64).x, np.ones((1, 64, 64, 2)))
    with pytest.raises(GmulabError, match="only 108x96"):
        view(x, crop=100)


def test_grey_and_colour_convert_both_ways():
    grey = np.random.default_rng(0).integers(0, 256, (2, 28, 28), np.uint8)
    resized = torch.nn.functional.interpolate(torch.tensor(grey)[:, None].float(), 32, mode="bilinear")
    assert np.abs(view(grey, shape=(3, 32, 32)).x - resized[:, 0, :, :, None].repeat(1, 1, 1, 3).numpy()).max() <= 1
    colour = np.full((1, 32, 32, 3), (200, 100, 50), np.uint8)
    luma = round(0.299 * 200 + 0.587 * 100 + 0.114 * 50)
    assert np.array_equal(view(colour, shape=(1, 28, 28)).x, np.full((1, 28, 28), luma))


def test_random_crops_are_windows_and_reach_every_position():
    image = torch.arange(2 * 5 * 6.0).view(2, 5, 6)
    corners = set()
    for crop in augmented(image.expand(200, -1, -1, -1), crop=3):
        top, left = divmod(int(crop[0, 0, 0]), 6)
        assert torch.equal(crop, image[:, top : top + 3, left : left + 3])
        corners.add((top, left))
    assert len(corners) == 3 * 4


def spot_after(**options):
    """Where a spot 10 pixels right of the centre of a 31x41 image goes in 400 draws, as right + down·i."""
    images = torch.zeros(400, 1, 31, 41)
    images[:, 0, 14:17, 29:32] = 1
    mass = augmented(images, **options)[:, 0].numpy()
    down, right = np.mgrid[-15:16, -20:21]
    return (mass * (right + 1j * down)).sum((1, 2)) / mass.sum((1, 2))


def test_turns_keep_distances_and_fill_their_range():
    spots = spot_after(rotation=30)
    np.testing.assert_allclose(np.abs(spots), 10, atol=0.1)
    np.testing.assert_allclose(np.percentile(np.angle(spots, deg=True), [0, 100]), [-30, 30], atol=1)


def test_shifts_are_vertical_and_happen_at_their_probability():
    spots = spot_after(shift=0.1, probability=0.25)
    np.testing.assert_allclose(spots.real, 10, atol=1e-3)
    np.testing.assert_allclose(np.percentile(spots.imag, [0, 100]), [-3.1, 3.1], atol=0.2)
    assert np.mean(spots.imag != 0) == pytest.approx(0.25, abs=0.06)


def test_augmentation_depends_on_its_generator_alone():
    images = torch.rand(8, 3, 12, 12)
    first, again, other = (augmented(images, seed, crop=9, rotation=30, shift=0.1) for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)


@pytest.mark.parametrize("degree", [1, 2])
def test_each_drawn_patch_is_matched_perfectly_by_its_unit(degree):
    torch.manual_seed(0)
    layer = GMUConv2d(2, 3, 3, order=2, degree=degree, dither=0, dtype=torch.float64)
    for unit, patches in enumerate(subspaces(layer)):
        outputs = layer(patches).flatten(1)
        assert len(patches) == 2 * degree
        assert torch.equal(outputs > 1 - 1e-6, (torch.arange(3) == unit).expand_as(outputs))
