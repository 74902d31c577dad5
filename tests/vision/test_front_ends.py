"""The fixed filters, the augmentations and the textured background of the study `front_ends`."""

from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter

from gmulab.corruptions import corrupt
from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.models import build
from gmulab.models.front_ends import FRONT_ENDS
from gmulab.nn import freeze
from gmulab.studies.images.corrupted import corrupt_in_turn
from gmulab.studies.images.front_ends.texture import textured
from gmulab.training.noise import add_noise, augmix

IMAGES = torch.rand(12, 3, 9, 11, generator=torch.Generator().manual_seed(0))


def blur(x, sigma):
    return gaussian_filter(x, sigma, mode="nearest", radius=int(np.ceil(2 * sigma)), axes=(2, 3))


def test_the_filters_are_scipys():
    x = IMAGES.double().numpy()
    centred = x - blur(x, 2)
    deviation = np.sqrt(blur(centred**2, 2).mean(1, keepdims=True))
    expected = {
        "low_pass": blur(x, 0.8),
        "centre_surround": blur(x, 0.7) - blur(x, 2),
        "local_contrast": centred / np.maximum(deviation, deviation.mean((2, 3), keepdims=True)),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(FRONT_ENDS[name]((3, 9, 11))(IMAGES), values, atol=1e-4)


def test_dither_for_each_pixel_is_fresh_in_training_and_fixed_afterwards():
    layer, blank = FRONT_ENDS["pixel_dither"]((1, 30, 30)), torch.zeros(2, 1, 30, 30)
    assert not torch.equal(*layer(blank))
    assert layer(blank).std().item() == pytest.approx(1e-4, rel=0.1)
    assert torch.equal(*layer.eval()(blank))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["low_pass_cnn", "centre_surround_cnn", "local_contrast_cnn"])
def test_a_filtered_network_passes_fx_and_torchscript(name):
    model = build(name, (3, 9, 11), 2, width=2).eval()
    for run in torch.fx.symbolic_trace(freeze(model)), torch.jit.script(freeze(model)):
        torch.testing.assert_close(run(IMAGES), model(IMAGES))


@pytest.mark.parametrize("change", [augmix, lambda *given: add_noise(*given, deviation=0.3, contrast=0.2)])
def test_an_augmentation_depends_on_the_trainers_generator_alone(change):
    state = torch.get_rng_state()
    first, again, other = (change(IMAGES, torch.Generator().manual_seed(seed)) for seed in (0, 0, 1))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())
    assert first.shape == IMAGES.shape and 0 <= first.min() < first.max() <= 1


def test_a_textured_image_has_no_blank_patch_and_keeps_its_strokes():
    x = np.zeros((20, 28, 28), np.uint8)
    x[:, 10] = 255
    data = Dataset({"test": Split(x, np.arange(20))}, 20)
    found = textured(Context(Path(), generated={"data": lambda: data})).splits["test"].x
    patches = np.lib.stride_tricks.sliding_window_view(found, (3, 3), axis=(1, 2))
    assert np.mean(np.ptp(patches, axis=(3, 4)) == 0) < 0.002
    assert (found[:, 10] == 255).all() and found[:, :10].max() < 128


def test_spread_severities_give_each_image_one_in_turn():
    x = np.random.default_rng(0).integers(256, size=(7, 8, 8, 3), dtype=np.uint8)
    data = Dataset({"test": Split(x.copy(), np.arange(7))}, 7)
    found = corrupt_in_turn(Context(Path(), generated={"data": lambda: data}), name="contrast", suite="cifar")
    wanted = [corrupt(x[[row]], "contrast", suite="cifar", severity=row % 5 + 1)[0] for row in range(7)]
    assert np.array_equal(found.splits["test"].x, wanted) and np.array_equal(data.splits["test"].x, x)
