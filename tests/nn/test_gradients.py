import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.func import functional_call, grad, vmap

from gmulab.nn import GMU, GMUConv2d
from gmulab.nn.control import NormalizedConv2d
from gmulab.nn.mixed import MixedOrderGMU
from gmulab.nn.ops import standard
from gmulab.nn.reference import literal

CASES = {
    "radial": (lambda: GMU(5, 2, 0), (3, 5)),
    "dense": (lambda: GMU(5, 2, 2), (3, 5)),
    "normalised": (lambda: GMU(14, 2, 2, normalize=True, dither=0.1), (3, 14)),
    "tree": (lambda: GMU(6, 2, 2, normalize=True, constant=True, activation="sqrt"), (3, 6)),
    "neglog": (lambda: GMU(14, 2, 2, bias=False, activation="neglog"), (3, 14)),
    "powers": (lambda: GMU(6, 2, 1, degree=3, constant=True, activation="identity", sigma=0.7), (3, 6)),
    "gmu-s": (lambda: MixedOrderGMU(13, 2), (3, 13)),
    "gmu-d": (lambda: MixedOrderGMU(6, 2, powers=True), (3, 6)),
    "odd pairs": (lambda: GMUConv2d(1, 2, 3, 3, padding=1), (3, 1, 3, 4)),
    "even pairs": (lambda: GMUConv2d(1, 2, (2, 3), 1, degree=2, sigma=0.7), (3, 1, 3, 4)),
    "coordinates": (lambda: GMUConv2d(2, 2, 3, 2, stride=2, padding=1), (3, 2, 4, 3)),
    "channels last": (lambda: GMUConv2d(2, 3, 3, 2).to(memory_format=torch.channels_last), (3, 2, 4, 4)),
    "convolved": (lambda: GMUConv2d(8, 2, (1, 2), 2, padding=(0, 1), sigma=0.7, dither=0), (2, 8, 1, 2)),
    "biased patches": (lambda: GMUConv2d(1, 2, 2, 1, dilation=2, bias=True, constant=False), (2, 1, 4, 3)),
}
cases = pytest.mark.parametrize("case", CASES)


@pytest.fixture(autouse=True)
def several_chunks(monkeypatch):
    monkeypatch.setattr(standard, "CPU_CHUNK", 25)


def gradients(layer, x, weights):
    x = x.clone().requires_grad_()
    found = torch.autograd.grad(layer(x), [x, *layer.parameters()], weights.to(x.dtype), materialize_grads=True)
    return [gradient.double() for gradient in found]


@pytest.mark.parametrize("case", [*CASES, "control"])
def test_first_and_second_derivatives_match_finite_differences(device, case):
    build, shape = CASES.get(case, (lambda: NormalizedConv2d(1, 2, 2), (2, 1, 3, 3)))
    layer = build().to(device, torch.float64).eval()
    names = [name for name, parameter in layer.named_parameters() if parameter.numel()]

    def function(x, *values):
        return functional_call(layer, dict(zip(names, values, strict=True)), x)

    inputs = (
        torch.randn(shape, dtype=torch.float64, device=device, requires_grad=True),
        *map(layer.get_parameter, names),
    )
    assert gradcheck(function, inputs)
    assert gradgradcheck(function, inputs, fast_mode=True)


@cases
def test_float32_gradients_match_the_literal_equation_in_float64(device, case):
    build, shape = CASES[case]
    layer, x = build().to(device).eval(), torch.randn(shape, device=device)
    weights = torch.randn_like(layer(x))
    wanted = gradients(literal(layer).double(), x.double(), weights)
    torch.testing.assert_close(gradients(layer, x, weights), wanted, atol=1e-4, rtol=1e-4)


@cases
def test_a_gradient_that_keeps_its_graph_is_the_same_gradient(case):
    build, shape = CASES[case]
    layer, x = build().double(), torch.randn(shape, dtype=torch.float64, requires_grad=True)
    loss, inputs = layer(x).square().sum(), [x, *layer.parameters()]
    kept = torch.autograd.grad(loss, inputs, create_graph=True, materialize_grads=True)
    torch.testing.assert_close(kept, torch.autograd.grad(loss, inputs))


@cases
@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_per_sample_gradients_with_torch_func(case):
    build, shape = CASES[case]
    layer, x = build().eval(), torch.randn(shape)
    found = vmap(grad(lambda sample: layer(sample).sum()))(x)
    torch.testing.assert_close(found.double(), gradients(layer, x, torch.ones_like(layer(x)))[0], atol=1e-4, rtol=1e-4)


@cases
@pytest.mark.parametrize("batch", [1, 3])
def test_the_next_layer_may_work_in_place(case, batch):
    build, shape = CASES[case]
    layer, x = build().eval(), torch.randn(batch, *shape[1:])
    weights = torch.randn_like(layer(x))
    found = gradients(torch.nn.Sequential(layer, torch.nn.SiLU(inplace=True)), x, weights)
    torch.testing.assert_close(found, gradients(torch.nn.Sequential(layer, torch.nn.SiLU()), x, weights))
