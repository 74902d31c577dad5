"""The gain-control layer, against its description written out with scipy in float64."""

import copy

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data
from torch import nn
from torch.nn import functional
from torch.optim.swa_utils import update_bn
from torchvision import tv_tensors
from torchvision.transforms import Normalize

from gmulab.nn import GainControlConv2d, freeze, replace_first_layer
from gmulab.nn.gain import CHECKED_BATCHES

# Sixteen tiles of one photograph.
PHOTOS = torch.tensor(data.astronaut()[::4, ::4] / 255).float().view(4, 32, 4, 32, 3).permute(0, 2, 4, 1, 3)
PHOTOS = PHOTOS.flatten(0, 1).contiguous()
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
SCALES = {
    "imagenet": IMAGENET,
    "-1 to 1": {"mean": 0.5, "std": 0.5},
    "0 to 255": {"mean": 0.0, "std": 1 / 255},
    "centred": {"mean": IMAGENET["mean"], "std": 1.0},
    "caffe": {"mean": IMAGENET["mean"], "std": 1 / 255},
}


def literal(image, scale):
    """What the convolution is given, for one `image` (C, H, W)."""

    def blur(x, sigma):
        options = {"sigma": sigma * scale, "mode": "constant", "radius": int(4 * sigma * scale), "axes": (1, 2)}
        return ndimage.gaussian_filter(x, **options) / ndimage.gaussian_filter(np.ones_like(x), **options)

    def unit(x, floor):
        return x / np.sqrt(np.mean(x**2) + floor**2)

    around = {"footprint": [[[0, 1, 0], [1, 0, 1], [0, 1, 0]]], "mode": "mirror"}
    image = np.clip(image, ndimage.minimum_filter(image, **around), ndimage.maximum_filter(image, **around))
    grey = image.mean(0, keepdims=True)
    detail = blur(grey, 0.7) - blur(grey, 0.7).mean()
    detail = detail - 0.85 * blur(detail, 3)
    return unit(blur(detail, 1), 0.01) + unit(detail - blur(detail, 1), 0.002) + unit(blur(image - grey, 1.2), 0.02)


@given(st.integers(1, 4), st.integers(2, 30), st.integers(2, 30), st.sampled_from([0.5, 1, 2]), st.integers(0, 99))
def test_it_is_a_convolution_of_the_filtered_image(channels, height, width, scale, seed):
    torch.manual_seed(seed)
    layer = GainControlConv2d(channels, 3, 3, stride=2, padding=1, scale=scale).eval()
    x = torch.rand(2, channels, height, width)
    filtered = torch.tensor(np.stack([literal(image, scale) for image in x.double().numpy()]))
    wanted = functional.conv2d(filtered, layer.weight.double(), layer.bias.double(), 2, 1).float()
    torch.testing.assert_close([layer(x), layer(x[1])], [wanted, wanted[1]], atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize(("height", "width", "scale"), [(9, 20, 1), (32, 32, 1), (72, 72, 1.5), (64, 256, 2)])
def test_by_default_the_filters_grow_with_the_square_root_of_the_side(height, width, scale):
    x = torch.rand(1, 3, height, width, generator=torch.Generator().manual_seed(0))
    ours = GainControlConv2d(3, 4, 3).eval().filtered(x)[0]
    np.testing.assert_allclose(ours, literal(x[0].double().numpy(), scale), atol=2e-4)


@pytest.mark.parametrize("assign", [False, True])
def test_weights_keep_the_filters_that_they_were_fitted_to(assign):
    x = torch.rand(2, 3, 128, 128)
    # Earlier releases had a fixed scale of 1 by default, and saved what such a layer still saves.
    for saved in (GainControlConv2d(3, 4, 3, scale=1), GainControlConv2d(3, 4, 3)):
        loaded = saved.eval()
        for _ in range(2):
            weights = dict(loaded.state_dict())
            loaded = GainControlConv2d(3, 4, 3).eval()
            loaded.load_state_dict(weights, assign=assign)
            torch.testing.assert_close(loaded(x), saved(x))


def test_a_layer_that_was_made_with_no_values_has_the_default_scale():
    x = torch.rand(1, 3, 128, 128)
    skipped = GainControlConv2d(3, 4, 3, device="meta").to_empty(device="cpu").eval()
    torch.testing.assert_close(skipped.filtered(x), GainControlConv2d(3, 4, 3, scale=2).eval().filtered(x))


def test_loading_only_the_other_layers_leaves_the_default_scale():
    network = nn.Sequential(GainControlConv2d(3, 4, 3), nn.Conv2d(4, 4, 1)).eval()
    x = torch.rand(1, 3, 128, 128)
    before = network(x)
    network.load_state_dict({"1.bias": network[1].bias}, strict=False)
    torch.testing.assert_close(network(x), before)


def test_brightness_contrast_and_a_stuck_pixel_hardly_matter():
    layer = GainControlConv2d(3, 4, 3).eval()
    x = functional.interpolate(torch.rand(1, 3, 6, 6, generator=torch.Generator().manual_seed(0)), 24, mode="bilinear")
    spoilt = 0.5 * x + 0.3
    spoilt[0, 1, 9, 9] = 1
    assert (layer.filtered(spoilt) - layer.filtered(x)).norm() < 0.1 * layer.filtered(x).norm()


def test_a_flat_image_gives_the_bias_and_finite_gradients():
    layer, x = GainControlConv2d(3, 4, 3).eval(), torch.full((1, 3, 8, 8), 0.7, requires_grad=True)
    torch.testing.assert_close(layer(x)[0, :, 2, 2], layer.bias, atol=1e-3, rtol=0)
    layer(x).sum().backward()
    assert x.grad.isfinite().all()


def test_each_training_image_gets_noise_of_its_own_strength():
    torch.manual_seed(0)
    deviations = GainControlConv2d(1, 1, 1, noise=0.5).filtered(torch.zeros(400, 1, 30, 30)).std((1, 2, 3))
    np.testing.assert_allclose(np.quantile(deviations, [0, 0.5, 1]), [0, 0.25, 0.5], atol=0.04)


@pytest.mark.parametrize("kind", [torch.as_tensor, tv_tensors.Image])
def test_autocast_leaves_the_filters_in_float32(kind):
    layer, x = GainControlConv2d(3, 4, 3).eval(), 0.8 + 0.02 * torch.rand(2, 3, 16, 16)
    with torch.autocast("cpu", torch.bfloat16):
        y = layer(kind(x))
    assert y.dtype == torch.bfloat16
    torch.testing.assert_close(y.float(), layer(x), atol=0.02, rtol=0.02)


def test_it_replaces_a_first_layer_and_keeps_its_weights():
    old = nn.Conv2d(3, 4, 5, stride=2, padding=2, bias=False).double().eval()
    new = replace_first_layer(nn.Sequential(old), unit="gain_control", noise=0.1)[0]
    assert (type(new), new.noise, new.training) == (GainControlConv2d, 0.1, False)
    torch.testing.assert_close(dict(new.named_parameters()), dict(old.named_parameters()))
    assert new.growth == 0.5
    x = torch.rand(1, 3, 9, 9, dtype=torch.float64)
    torch.testing.assert_close(new(x), old(new.filtered(x)))
    with pytest.raises(ValueError, match=r'nn\.Linear, and unit="gain_control" is a convolution'):
        replace_first_layer(nn.Linear(4, 2), unit="gain_control")


@pytest.mark.parametrize("scale", [{}, IMAGENET])
def test_it_exports_for_any_size(scale):
    layer = GainControlConv2d(3, 2, 3, **scale).eval()
    sizes = ({0: "n", 2: "height", 3: "width"},)
    file = torch.onnx.export(layer, (torch.rand(2, 3, 8, 9),), dynamic_shapes=sizes).model_proto.SerializeToString()
    x = torch.rand(3, 3, 77, 52)
    np.testing.assert_allclose(
        onnxruntime.InferenceSession(file).run(None, {"input": x.numpy()})[0], layer(x).detach(), atol=1e-4
    )


@pytest.mark.parametrize(
    "option", [{"scale": 0}, {"noise": -1}, {"noise": float("nan")}, {"std": 0}, {"mean": (0, 1)}, {"mean": np.inf}]
)
def test_impossible_options_are_refused(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        GainControlConv2d(1, 1, 1, **option)


def per_channel(least, most):
    return st.lists(st.floats(least, most), min_size=3, max_size=3)


@given(per_channel(-1, 1), per_channel(1 / 255, 2))
def test_any_stated_normalisation_is_undone(mean, std):
    faint = 0.5 + 0.1 * (PHOTOS[5:6] - 0.5)
    found = GainControlConv2d(3, 1, 1, mean=mean, std=std).eval().filtered(Normalize(mean, std)(faint))
    np.testing.assert_allclose(found[0], literal(faint[0].double().numpy(), 1), atol=1e-3)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("scale", SCALES.values(), ids=SCALES)
def test_another_scale_is_refused_until_it_is_stated(scale, training):
    images = Normalize(**scale)(PHOTOS)
    layer = GainControlConv2d(3, 2, 3).train(training)
    layer(PHOTOS)
    for given_images in images, tv_tensors.Image(images), Normalize(**scale)(0.5 + 0.5 * (PHOTOS - 0.5)):
        with pytest.raises(ValueError, match=r"needs pixels from 0 to 1.*mean and std"):
            layer(given_images)
    GainControlConv2d(3, 2, 3, **scale).train(training)(images)


def test_a_normalisation_that_is_stated_wrongly_is_refused():
    with pytest.raises(ValueError, match=r"run from 0 to 6\.5e\+04"):
        GainControlConv2d(3, 2, 3, std=255)(255 * PHOTOS)


def test_a_compiled_network_refuses_too_and_is_compiled_once():
    torch.compiler.reset()
    layer = GainControlConv2d(3, 2, 3)
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    compiled(PHOTOS)
    layer(PHOTOS)
    with torch.compiler.set_stance("fail_on_recompile"), pytest.raises(RuntimeError, match="needs pixels from 0 to 1"):
        compiled(255 * PHOTOS)


def test_noise_overshoot_and_trials_of_shape_are_not_taken_for_another_scale():
    enlarged = functional.interpolate(PHOTOS.round(), scale_factor=2, mode="bicubic")
    trials = [torch.randn(shape) for shape in [(1, 3, 8, 8), (3, 32, 32), (2, 3, 224, 224)]]
    for images in PHOTOS + 0.25 * torch.randn_like(PHOTOS), enlarged, PHOTOS[:0], *trials:
        GainControlConv2d(3, 2, 3)(images)
    GainControlConv2d(3, 2, 3, device="meta")(PHOTOS.to("meta"))


def test_a_late_batch_stops_no_run_and_a_trained_layer_scores_any_image_alone():
    layer = GainControlConv2d(3, 2, 3)
    for _ in range(CHECKED_BATCHES):
        layer(PHOTOS[:1])
    layer(PHOTOS - 1)
    mixed = torch.cat([PHOTOS[:1], 255 * PHOTOS])
    torch.testing.assert_close(layer.eval()(mixed)[:1], layer(PHOTOS[:1]))


@pytest.mark.parametrize("assign", [True, False])
def test_the_normalisation_is_saved_with_the_weights(assign):
    layer = GainControlConv2d(3, 2, 3, **IMAGENET).eval()
    rebuilt = GainControlConv2d(3, 2, 3).eval()
    rebuilt.load_state_dict(layer.state_dict(), assign=assign)
    images = Normalize(**IMAGENET)(PHOTOS)
    assert torch.equal(rebuilt(images), layer(images))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("scale", [{}, IMAGENET])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_in_16_bits_only_the_convolution_is_rounded(dtype, scale):
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4))
    layer = replace_first_layer(model, unit="gain_control", **scale).eval().to(dtype)[0]
    mean = torch.tensor(scale.get("mean", 0), dtype=torch.float64).view(-1, 1, 1)
    std = torch.tensor(scale.get("std", 1), dtype=torch.float64).view(-1, 1, 1)
    images = ((0.5 + 0.05 * (PHOTOS[4:6] - 0.5) - mean) / std).to(dtype)
    filtered = np.stack([literal(image, 1) for image in (images.double() * std + mean).numpy()])
    wanted = functional.conv2d(torch.tensor(filtered), layer.weight.double(), layer.bias.double())
    frozen = freeze(layer)
    exported = torch.export.export(layer, (images,)).module()
    for run in layer, frozen, torch.jit.script(frozen), torch.fx.symbolic_trace(frozen), exported:
        y = run(images)
        assert y.dtype == dtype
        assert (y - wanted).norm() < torch.finfo(dtype).eps * wanted.norm()


@pytest.mark.parametrize(
    "option", [{"padding_mode": mode} for mode in ("reflect", "replicate", "circular")] + [{"groups": 3}]
)
def test_the_swap_keeps_the_padding_and_the_groups(option):
    old = nn.Conv2d(3, 6, 3, padding=1, **option).eval()
    old.register_forward_hook(lambda *_: None)
    new = replace_first_layer(old, unit="gain_control")
    torch.testing.assert_close(new(PHOTOS), old(new.filtered(PHOTOS)))


def test_update_bn_after_a_swap_measures_the_images_without_the_training_noise():
    model = replace_first_layer(nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4)), unit="gain_control")
    model = copy.deepcopy(model)
    update_bn([PHOTOS], model)
    with torch.no_grad():
        assert not torch.equal(model(PHOTOS), model(PHOTOS))
        update_bn([PHOTOS], model)
        torch.testing.assert_close(model[1].running_var, model.eval()[0](PHOTOS).var((0, 2, 3)))
