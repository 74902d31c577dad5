import itertools

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from gmulab.nn import GMU, GMUConv2d, NormalizedConv2d
from gmulab.nn.dither import fixed_pattern
from gmulab.nn.mixed import MixedOrderGMU
from gmulab.nn.ops import general, standard
from gmulab.nn.reference import Literal, literal
from tests.nn.oracle import ACTIVATIONS, array, assert_accurate, assert_finite, expected, least_squares

SWITCHES = [
    dict(zip(("bias", "normalize", "constant"), values, strict=True))
    for values in itertools.product([False, True], repeat=3)
]
switches = pytest.mark.parametrize("options", SWITCHES, ids=lambda on: "+".join(filter(on.get, on)) or "plain")
activations = pytest.mark.parametrize("activation", ACTIVATIONS)
variants = st.fixed_dictionaries(
    {
        "order": st.integers(0, 4),
        "bias": st.booleans(),
        "normalize": st.booleans(),
        "constant": st.booleans(),
        "degree": st.integers(1, 3),
        "activation": st.sampled_from(list(ACTIVATIONS)),
        "sigma": st.sampled_from([0.05, 0.3, 1.0, 4.0]),
    }
)


@settings(max_examples=300)
@given(variants, st.integers(15, 300), st.sampled_from([0, 1, 100]), st.sampled_from([0.01, 1, 30]), st.integers(0, 99))
def test_every_dense_variant_is_least_squares(device, options, d, offset, scale, seed):
    torch.manual_seed(seed)
    assert_accurate(GMU(d, 5, **options, device=device), offset + scale * torch.randn(20, d, device=device))


@settings(max_examples=60)
@given(variants, st.sampled_from([0, 100]), st.integers(0, 99))
def test_every_convolutional_variant_is_least_squares(device, options, offset, seed):
    torch.manual_seed(seed)
    layer = GMUConv2d(2, 3, 3, **options, padding=1, dither=0, device=device)
    assert_accurate(layer, offset + torch.rand(2, 2, 5, 6, device=device))


@pytest.mark.parametrize("sigma", [0.2, 1.0])
@pytest.mark.parametrize(("channels", "kernel", "order"), [(1, 3, 3), (1, 2, 1), (3, 3, 3), (3, 3, 12), (3, 7, 3)])
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_both_streamed_forms_over_several_chunks(device, monkeypatch, sigma, channels, kernel, order, layout):
    monkeypatch.setattr(standard, "CPU_CHUNK", 700)
    layer = GMUConv2d(channels, 4, kernel, order, padding=1, sigma=sigma, dither=0, device=device)
    assert_accurate(layer.to(memory_format=layout), torch.rand(5, channels, 8, 9, device=device))


@switches
@activations
def test_inputs_and_biases_that_share_a_large_offset(device, options, activation):
    layer = GMU(40, 6, 3, **options, activation=activation, device=device)
    with torch.no_grad():
        # The offset is absorbed in turn by a row that is nearly constant and by the bias, or by neither.
        layer.weight[:2, 0] += 30
        if layer.bias is not None:
            layer.bias[1:4] += 100
    assert_accurate(layer, 100 + torch.randn(30, 40, device=device) / 2)


@pytest.mark.parametrize("options", [{}, {"bias": True}, {"activation": "identity"}], ids=str)
@pytest.mark.parametrize(("brightness", "ripple"), [(1, 1e-3), (1, 1e-5), (100, 1e-3), (255, 1e-2)])
@pytest.mark.parametrize("channels", [1, 3])
def test_bright_nearly_flat_patches(device, options, brightness, ripple, channels):
    x = brightness + ripple * torch.randn(2, channels, 7, 7, device=device)
    assert_accurate(GMUConv2d(channels, 4, 3, 3, dither=0, **options, device=device), x)
    layer = GMUConv2d(channels, 4, 3, 3, **options, device=device).eval()
    assert_accurate(layer, x, 1e-4 * fixed_pattern(layer.dither_seed, 9 * channels, 25).cpu().double())


@switches
@pytest.mark.parametrize("noise", [1e-2, 1e-3, 1e-4])
def test_neglog_close_to_the_subspace(device, options, noise):
    layer = GMU(100, 4, 3, **options, activation="neglog", device=device)
    x = 30 * torch.randn(16, 3, device=device) @ layer.weight[0] + noise * torch.randn(16, 100, device=device)
    assert_accurate(layer, (x if layer.bias is None else x + layer.bias[0]).detach())


def test_inputs_close_to_a_normalising_units_bias(device):
    layer = GMU(30, 4, 2, normalize=True, device=device)
    assert_accurate(layer, layer.bias.detach() + 1e-4 * torch.randn(4, 30, device=device))


@pytest.mark.parametrize("gap", [1e-1, 1e-2, 1e-3, 1e-4])
def test_nearly_parallel_rows(device, gap):
    for layer, shape in (GMU(27, 4, 3), (50, 27)), (GMUConv2d(3, 4, 3, 3, dither=0), (2, 3, 6, 6)):
        layer.weight.data[:, 1] = layer.weight.data[:, 0] + gap * layer.weight.data[:, 1]
        assert_accurate(layer.to(device), torch.randn(shape, device=device))


@pytest.mark.parametrize("scale", [1e-30, 1e-12, 1e12, 1e30])
def test_the_length_of_a_row_does_not_matter(device, scale):
    layer, x = GMU(20, 4, 3, device=device), torch.randn(10, 20, device=device)
    layer.weight.data[:, 1] *= scale
    assert_accurate(layer, x)


@pytest.mark.parametrize("scale", [1e-8, 1e11, 1e17, 1e19, 1e37])
def test_inputs_of_any_size(scale):
    x = scale * torch.randn(2, 8, 4, 20)
    for options in {}, {"bias": True}:
        assert_accurate(GMUConv2d(8, 3, 3, 2, dither=0, **options), x)
    assert_accurate(GMUConv2d(8, 3, 1, 3, dither=0), x)
    assert_accurate(GMU(20, 3, 2, normalize=True), x)
    control = NormalizedConv2d(8, 3, 3, dither=0)
    torch.testing.assert_close(control(x), control(x / scale))


@switches
@activations
@pytest.mark.parametrize("flaw", ["equal", "opposite", "zero", "all zero", "ones"])
def test_dependent_rows_act_as_under_the_pseudo_inverse(device, options, activation, flaw):
    options = {**options, "activation": activation, "dither": 0, "device": device}
    for layer, shape in (GMU(20, 3, 3, **options), (9, 20)), (GMUConv2d(1, 3, 3, 3, **options), (2, 1, 5, 5)):
        weight = layer.weight.data
        weight[:, 1] = {"equal": weight[:, 0], "opposite": -2 * weight[:, 0], "ones": 1.0}.get(flaw, 0.0)
        if flaw == "all zero":
            weight.zero_()
        assert_accurate(layer, torch.randn(shape, device=device))
        assert_finite(layer, torch.randn(shape, device=device))


@switches
@pytest.mark.parametrize(("d", "order"), [(2, 2), (3, 3), (3, 8), (16, 20)])
def test_rows_that_span_everything_leave_no_residual(device, options, d, order):
    x = torch.randn(50, d, device=device)
    assert_accurate(GMU(d, 16, order, **options, device=device), x)
    assert_finite(GMU(d, 16, order, **options, activation="neglog", device=device), x)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_one_feature(order):
    assert_accurate(GMU(1, 3, order), torch.randn(5, 1))
    assert_finite(GMU(1, 3, order, constant=True, activation="neglog"), torch.randn(5, 1))


@switches
@activations
def test_no_residual_or_no_deviation_stays_finite(device, options, activation):
    options = {**options, "activation": activation, "dither": 0, "device": device}
    dense = GMU(18, 3, 2, **options)
    shift = 0 if dense.bias is None else dense.bias[0]
    ones = torch.ones(18, device=device)
    x = torch.stack([0 * ones, ones, 1e4 * ones, 0 * ones + shift, ones + shift, dense.weight[0, 0] + shift]).detach()
    for batch in x, *x:
        assert_finite(dense, batch)
    assert_finite(GMUConv2d(2, 3, 3, 2, **options), x.view(-1, 2, 3, 3))


def test_a_vector_with_no_deviation_counts_as_matched():
    assert torch.equal(GMUConv2d(1, 2, 3, 3, dither=0)(torch.full((1, 3, 3), 0.7)), torch.ones(2, 1, 1))
    layer = GMU(20, 8, 2, normalize=True)
    torch.testing.assert_close(layer(layer.bias).diagonal(), torch.ones(8), atol=1e-3, rtol=0)


def test_a_nan_stays_in_its_own_row():
    layer, x = GMU(20, 4, 2), torch.randn(5, 20)
    x[2, 3] = torch.nan
    y = layer(x)
    assert y[2].isnan().all()
    np.testing.assert_allclose(array(y[[0, 1, 3, 4]]), expected(layer, x[[0, 1, 3, 4]]), atol=1e-4)


@pytest.mark.parametrize(("offset", "attempts"), [(0, 1), (100, 2)])
def test_float64_is_paid_for_only_when_needed(monkeypatch, offset, attempts):
    prepare, calls = general.prepare, []
    monkeypatch.setattr(general, "prepare", lambda *arguments: calls.append(1) or prepare(*arguments))
    layer = MixedOrderGMU(128, 16)
    layer.bias.data += offset
    layer(offset + torch.rand(200, 128))
    assert len(calls) == attempts


@pytest.mark.parametrize("powers", [False, True])
@pytest.mark.parametrize("d", [3, 5, 21, 300])
def test_the_mixed_layer_is_separate_layers_side_by_side(device, powers, d):
    mixed, x = MixedOrderGMU(d, 4, (2, 0, 3, 1), powers).to(device), torch.rand(40, d, device=device)
    weights, parts = iter(mixed.weights), []
    for order, bias in zip(mixed.orders, mixed.bias.split(4), strict=True):
        rows, degree = (1, order) if powers and order else (order, 1)
        part = GMU(d, 4, rows, degree=degree, normalize=order > 0)
        part.bias.data = bias
        if order:
            part.weight.data = next(weights)
        parts.append(least_squares(part, x))
    np.testing.assert_allclose(array(mixed(x)), np.concatenate(parts, 1), atol=1e-4)
    assert sum(weight.numel() for weight in mixed.weights) == 4 * d * (3 if powers else 6)


@given(variants)
def test_the_literal_equation_is_least_squares_too(options):
    torch.manual_seed(0)
    for layer, shape in (GMU(18, 3, **options), (4, 18)), (GMUConv2d(2, 3, 3, **options, dither=0), (2, 2, 4, 5)):
        x = torch.randn(shape, dtype=torch.float64)
        np.testing.assert_allclose(array(literal(layer.double())(x)), expected(layer, x), atol=2e-6, rtol=1e-7)


def test_a_literal_network_is_a_copy_with_the_same_outputs():
    layers = GMUConv2d(1, 2, 3, 2, padding=1), torch.nn.Flatten(), MixedOrderGMU(32, 2), GMU(8, 3, 1, dither=0.1)
    model, x = torch.nn.Sequential(*layers).double().eval(), torch.rand(3, 1, 4, 4, dtype=torch.float64)
    twin = literal(model)
    assert [isinstance(layer, Literal) for layer in (*twin, model[0])] == [True, False, True, True, False]
    torch.testing.assert_close(twin(x), model(x))
