import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter

from gmulab.references import resolve
from gmulab.studies.images.arm_plans import Arm
from gmulab.training.recipes import blur, flip

IMAGES = torch.rand(400, 3, 24, 30, generator=torch.Generator().manual_seed(0))


def generator(seed=1):
    return torch.Generator().manual_seed(seed)


def augmented(seed=1, **keys):
    hook = Arm(layer="convolution", **keys).augmenting
    return resolve(hook["function"])(IMAGES.clone(), generator(seed), **hook["options"])


def same(first, second):
    return (first == second).flatten(1).all(1)


def test_about_half_of_the_images_are_mirrored_and_the_rest_stay():
    flipped = flip(IMAGES, generator())
    mirrored = same(flipped, torch.from_numpy(np.flip(IMAGES.numpy(), 3).copy()))
    assert (mirrored ^ same(flipped, IMAGES)).all()
    assert 160 < mirrored.sum() < 240


def test_the_blur_is_scipys_with_a_width_for_each_image():
    widths = 0.05 * 24 * torch.rand(20, generator=generator())
    blurred = blur(IMAGES[:20], generator(), deviation=0.05)
    for image, ours, width in zip(IMAGES[:20].numpy(), blurred.numpy(), widths.tolist(), strict=True):
        sigma = (0, width, width)
        # Near the border, the weights that fall inside the image are made to sum to 1.
        inside = gaussian_filter(np.ones_like(image), sigma, mode="constant")
        np.testing.assert_allclose(ours, gaussian_filter(image, sigma, mode="constant") / inside, atol=1e-3)


def test_a_share_of_the_images_is_damaged_and_all_may_be_mirrored():
    damage = {"deviation": 0.1, "blur": 0.05, "share": 0.25}
    assert 270 < same(augmented(augmentation=damage), IMAGES).sum() < 330
    both = augmented(augmentation=damage, flip=True)
    assert 120 < same(both, IMAGES).sum() < 180
    assert 120 < same(both, IMAGES.flip(3)).sum() < 180


def test_damage_comes_after_augmix():
    noise = augmented(augmix=True, augmentation={"deviation": 0.02}) - augmented(augmix=True)
    assert 0.005 < noise.std() < 0.02


@pytest.mark.parametrize("augmentation", ["augmix", {"deviation": 0.1, "contrast": 0.3, "blur": 0.04, "share": 0.5}])
def test_a_recipe_depends_on_the_trainers_generator_alone(augmentation):
    first, again, other = (augmented(seed, flip=True, augmentation=augmentation) for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert first.shape == IMAGES.shape and first.min() >= 0 and first.max() <= 1
