"""A deep GMUConv2d without dither, which is computed by a convolution and a box filter."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gmulab.nn import GMUConv2d
from tests.nn.oracle import assert_accurate, assert_finite


def copies_patches(layer, x):
    calls, by_patches = [], layer._by_patches
    layer._by_patches = lambda *arguments: calls.append(1) or by_patches(*arguments)
    layer(x)
    return bool(calls)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@given(
    st.sampled_from([(3, 1, 1, 1), ((2, 3), (2, 1), (0, 2), (1, 2)), (2, 1, "same", 1), (1, 2, 0, 1)]),
    st.sampled_from([0.2, 1.0, 3.0]),
    st.sampled_from([0, 1.5, 9, 30, 1e3]),
    st.sampled_from([1e-6, 1, 1e8]),
    st.sampled_from([torch.contiguous_format, torch.channels_last]),
)
def test_it_is_least_squares_whatever_the_offset_and_scale(window, sigma, offset, scale, layout):
    torch.manual_seed(0)
    layer = GMUConv2d(16, 3, window[0], 2, *window[1:], degree=2, sigma=sigma, dither=0)
    assert_accurate(layer, (scale * (offset + torch.randn(2, 16, 5, 6))).contiguous(memory_format=layout))


@pytest.mark.parametrize(("sigma", "offset"), [(1.0, 8.5), (0.2, 1.4)])
def test_the_worst_patches_that_it_accepts_are_within_the_bound(sigma, offset):
    layer = GMUConv2d(64, 4, 3, 3, stride=3, sigma=sigma, dither=0)
    # Errors count most where the output is near 1, so these patches lie close to the first unit's subspace.
    patches = torch.randn(200, 3) @ layer.weight[0].detach() + 1e-3 * torch.randn(200, 576)
    x = (offset + patches / patches.std(1, keepdim=True)).view(-1, 64, 3, 3)
    assert not copies_patches(layer, x)
    assert_accurate(layer, x)


@pytest.mark.parametrize(("level", "copies"), [(0.0, False), (5.0, True), (torch.nan, True)])
def test_only_a_patch_that_would_cancel_sends_the_batch_the_long_way(level, copies):
    layer, x = GMUConv2d(8, 4, 3, 3, dither=0), torch.randn(3, 8, 6, 6).relu()
    x[0, :, :3, :3] = level
    assert copies_patches(layer, x) == copies
    torch.testing.assert_close(layer(x)[1:], layer(x[1:]))
    if level >= 0:
        assert torch.equal(layer(x)[0, :, 0, 0], torch.ones(4))
        assert_finite(layer, x)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_its_gradients_are_those_of_the_long_way(layout):
    torch.manual_seed(0)
    layer, x = GMUConv2d(8, 4, (2, 3), 2, 2, 1, degree=2, dither=0), torch.randn(3, 8, 6, 6).relu()
    x = x.contiguous(memory_format=layout).requires_grad_()
    assert not copies_patches(layer, x)
    slope = torch.randn_like(layer(x))
    found = torch.autograd.grad(layer(x), (x, layer.weight), slope)
    expected = torch.autograd.grad(layer.double()._by_patches(x.double(), False), (x, layer.weight), slope.double())
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5, check_dtype=False)
