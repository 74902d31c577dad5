"""The gain-control layer, against its description written out with scipy in float64."""

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from torch import nn
from torch.nn import functional

from gmulab.nn import GainControlConv2d, replace_first_layer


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


def test_autocast_leaves_the_filters_in_float32():
    layer, x = GainControlConv2d(3, 4, 3).eval(), 0.8 + 0.02 * torch.rand(2, 3, 16, 16)
    with torch.autocast("cpu", torch.bfloat16):
        y = layer(x)
    assert y.dtype == torch.bfloat16
    torch.testing.assert_close(y.float(), layer(x), atol=0.02, rtol=0.02)


def test_it_replaces_a_first_layer_and_keeps_its_weights():
    old = nn.Conv2d(3, 4, 5, stride=2, padding=2, bias=False).double().eval()
    new = replace_first_layer(nn.Sequential(old), unit="gain_control", noise=0.1)[0]
    assert (type(new), new.noise, new.training) == (GainControlConv2d, 0.1, False)
    torch.testing.assert_close(new.state_dict(), old.state_dict())
    x = torch.rand(1, 3, 9, 9, dtype=torch.float64)
    torch.testing.assert_close(new(x), old(new.filtered(x)))
    with pytest.raises(ValueError, match=r'nn\.Linear, and unit="gain_control" is a convolution'):
        replace_first_layer(nn.Linear(4, 2), unit="gain_control")


def test_it_exports_for_any_size():
    layer = GainControlConv2d(3, 2, 3).eval()
    sizes = ({0: "n", 2: "height", 3: "width"},)
    file = torch.onnx.export(layer, (torch.rand(2, 3, 8, 9),), dynamic_shapes=sizes).model_proto.SerializeToString()
    x = torch.rand(3, 3, 17, 12)
    np.testing.assert_allclose(
        onnxruntime.InferenceSession(file).run(None, {"input": x.numpy()})[0], layer(x).detach(), atol=1e-4
    )


@pytest.mark.parametrize("option", [{"scale": 0}, {"noise": -1}, {"noise": float("nan")}])
def test_impossible_options_are_refused(option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        GainControlConv2d(1, 1, 1, **option)
