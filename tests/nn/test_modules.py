"""The layers behave like torch's own."""

import copy
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from gmulab.nn import GMU, GMUConv2d
from gmulab.nn.control import NormalizedConv2d
from gmulab.nn.mixed import MixedOrderGMU
from gmulab.nn.ops import general
from tests.nn.oracle import assert_accurate

LAYERS = {
    "dense": (lambda: GMU(20, 4, 2, normalize=True, dither=0.01), (20,)),
    "mixed": (lambda: MixedOrderGMU(20, 2), (20,)),
    "pairs": (lambda: GMUConv2d(1, 4, 3, 3, padding=1), (1, 6, 5)),
    "coordinates": (lambda: GMUConv2d(3, 4, 3, 2, stride=2), (3, 6, 5)),
    "biased patches": (lambda: GMUConv2d(2, 4, 3, 2, bias=True), (2, 6, 5)),
    "control": (lambda: NormalizedConv2d(2, 4, 3), (2, 6, 5)),
}


@pytest.fixture(params=LAYERS)
def case(request, device):
    """A layer in evaluation mode, a batch for it, and its builder."""
    build, shape = LAYERS[request.param]
    return build().to(device).eval(), torch.rand(5, *shape, device=device), build


class Operations(TorchDispatchMode):
    """Records the name of every operation, and the size of the largest tensor that any returned."""

    def __init__(self):
        super().__init__()
        self.names, self.largest = set(), 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        self.names.add(function.__name__.split(".")[0])
        if isinstance(result, torch.Tensor):
            self.largest = max(self.largest, result.untyped_storage().nbytes() // result.element_size())
        return result


@pytest.mark.parametrize("leading", [(), (0,), (1,), (7,), (2, 3), (2, 0, 3)])
def test_leading_dimensions(leading):
    for layer in GMU(20, 8, 2), MixedOrderGMU(20, 2):
        y = layer(torch.randn(*leading, 20))
        y.sum().backward()
        assert y.shape == (*leading, 8)
        assert y.is_contiguous()
    if 0 not in leading:
        assert_accurate(GMU(20, 8, 2), torch.randn(*leading, 40)[..., ::2])


def pairs(least, most):
    return st.integers(least, most) | st.tuples(st.integers(least, most), st.integers(least, most))


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@given(pairs(2, 4), pairs(1, 3), pairs(0, 1) | st.sampled_from(["same", "valid"]), pairs(1, 2))
def test_the_window_is_that_of_a_convolution(kernel, stride, padding, dilation):
    torch.manual_seed(0)
    window = 1 if padding == "same" else stride, padding, dilation
    x = torch.rand(2, 2, 11, 8).mT
    assert_accurate(GMUConv2d(2, 3, kernel, 2, *window, dither=0), x)
    plain, control = (
        nn.Conv2d(2, 3, kernel, *window),
        NormalizedConv2d(2, 3, kernel, *window, normalize=False, dither=0),
    )
    control.load_state_dict(plain.state_dict(), strict=False)
    torch.testing.assert_close(control(x), plain(x))


def test_the_control_sees_the_patches_that_the_gmu_sees():
    x, gmu, control = (
        torch.rand(2, 1, 6, 6).round(),
        GMUConv2d(1, 1, 3, 1).eval(),
        NormalizedConv2d(1, 1, 3, bias=False),
    )
    x[0] = 1
    row = gmu.weight.detach() - gmu.weight.detach().mean()
    control.load_state_dict({"weight": (row / row.norm()).view(1, 1, 3, 3), "dither_seed": gmu.dither_seed})
    # A standardised patch has squared length d - 1, and the control's output is its one coordinate.
    torch.testing.assert_close(gmu(x), torch.exp((control.eval()(x) ** 2 - 8) / 9))


def test_empty_and_unbatched_inputs(case):
    layer, x, _ = case
    torch.testing.assert_close(layer(x[0]), layer(x)[0])
    y = layer.train()(x[:0])
    y.sum().backward()
    assert y.shape == (0, *layer(x).shape[1:])
    assert not any(parameter.grad.any() for parameter in layer.parameters())


@pytest.mark.parametrize("name", ["pairs", "coordinates", "biased patches", "control"])
def test_the_memory_format_follows_the_input_or_the_module(name):
    build, shape = LAYERS[name]
    layer, x = build().eval(), torch.rand(2, *shape)
    y = layer(x)
    assert y.is_contiguous()
    by_input = [layer(x.to(memory_format=torch.channels_last))] if shape[0] > 1 else []
    for last in *by_input, layer.to(memory_format=torch.channels_last)(x):
        assert last.is_contiguous(memory_format=torch.channels_last)
        torch.testing.assert_close(last, y)


def test_saving_and_copying_keep_the_outputs(case):
    layer, x, build = case
    with torch.no_grad():
        y, file, fresh = layer(x), io.BytesIO(), build().to(x.device).eval()
        assert not torch.equal(fresh(x), y)
        torch.save(layer.state_dict(), file)
        fresh.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
        for other in fresh, copy.deepcopy(layer), pickle.loads(pickle.dumps(layer)):
            assert torch.equal(other(x), y)


@pytest.mark.parametrize("write", ["data", "optimiser", "dtype"])
def test_inference_notices_every_change_of_the_weights(case, write):
    layer, x, _ = case
    with torch.inference_mode():
        before = layer(x)
    for parameter in layer.parameters():
        if write == "data":
            parameter.data.add_(torch.randn_like(parameter))
        elif write == "optimiser":
            parameter.grad = torch.randn_like(parameter)
            torch.optim.SGD([parameter], lr=1, fused=True).step()
        else:
            layer, x = layer.double(), x.double()
        with torch.no_grad():
            torch.testing.assert_close(layer(x), copy.deepcopy(layer)(x), atol=0, rtol=0)
    assert not torch.equal(layer(x).double(), before.double())
    layer(x).sum().backward()


def test_inference_reuses_the_factorisation(monkeypatch):
    layer, x = MixedOrderGMU(20, 2), torch.rand(4, 20)
    with torch.no_grad():
        y = layer(x)
        monkeypatch.delattr(general, "prepare")
        assert torch.equal(layer(x), y)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16, torch.float16])
def test_other_floating_types(case, dtype):
    layer, x, _ = case
    y = layer.to(dtype)(x.to(dtype))
    y.sum().backward()
    assert y.dtype == dtype
    torch.testing.assert_close(y, copy.deepcopy(layer).float()(x.to(dtype).float()).to(dtype), atol=1e-2, rtol=1e-2)


def test_autocast_costs_no_accuracy(case):
    layer, x, _ = case
    x = x.bfloat16()
    y = layer(x.float())
    wanted = torch.autograd.grad(y.sum(), list(layer.parameters()))
    for given_x in x, x.float():
        with torch.autocast(x.device.type, torch.bfloat16):
            found = layer(given_x)
        # Backward passes belong outside autocast, but one written by hand must not break inside it.
        with torch.autocast(x.device.type, torch.bfloat16, enabled=not isinstance(layer, NormalizedConv2d)):
            gradients = torch.autograd.grad(found.sum(), list(layer.parameters()))
        torch.testing.assert_close((found, gradients), (y, wanted))


def test_compiles_into_one_graph(case):
    layer, x, _ = case
    torch.compiler.reset()
    compiled = torch.compile(layer, fullgraph=True, backend="aot_eager")
    results = []
    for module in layer, compiled:
        y = module(x)
        results.append((y, torch.autograd.grad(y.square().sum(), list(layer.parameters()))))
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_exports_for_any_batch_size(case):
    layer, x, _ = case
    exported = torch.export.export(layer, (x,), dynamic_shapes=({0: torch.export.Dim("batch")},)).module()
    torch.testing.assert_close(exported(x[:3]), layer(x[:3]))


@pytest.mark.parametrize("training", [True, False])
def test_off_the_cpu_no_value_is_read_by_the_host(case, training):
    layer, x, _ = case
    # The meta device holds no values, so reading one raises. torch.linalg's checks would pass there, so look for them.
    with Operations() as seen:
        layer.train(training).to("meta")(x.to("meta")).sum().backward()
    assert {"mm", "bmm"} & seen.names
    assert not seen.names & {"_linalg_check_errors", "_local_scalar_dense", "equal", "nonzero", "lift_fresh"}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", LAYERS)
def test_a_cuda_step_never_waits_for_the_device(name):
    build, shape = LAYERS[name]
    layer, x = build().cuda(), torch.rand(5, *shape, device="cuda")
    torch.cuda.set_sync_debug_mode("error")
    try:
        layer(x).sum().backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(parameter.grad.isfinite().all() for parameter in layer.parameters())


def test_the_residual_is_never_formed():
    for layer, x in (GMU(100, 50, 3), torch.randn(60, 100)), (GMUConv2d(3, 50, 5, 3), torch.rand(2, 3, 12, 12)):
        with Operations() as seen:
            y = layer(x)
            y.sum().backward()
        assert y.numel() <= seen.largest < y.numel() * layer.weight.shape[-1] / 10


def test_parameters_have_the_documented_shapes_and_ranges():
    dense, convolution = GMU(50, 200, 3, dtype=torch.float64), GMUConv2d(4, 100, (3, 2), 2, degree=3)
    assert (dense.weight.shape, dense.bias.shape, dense.weight.dtype) == ((200, 3, 50), (200, 50), torch.float64)
    assert (convolution.weight.shape, convolution.bias) == ((100, 2, 24), None)
    found = dense.weight.abs().max(), convolution.weight.abs().max(), dense.bias.min(), dense.bias.max()
    np.testing.assert_allclose([value.item() for value in found], [0.01, 0.05, 0, 0.5], atol=2e-4)


def test_repr_shows_the_settings():
    assert repr(GMUConv2d(1, 2, 3, 4, padding="same", dither_in_eval=False)) == (
        "GMUConv2d(1, 2, kernel_size=(3, 3), stride=(1, 1), padding='same', dilation=(1, 1), order=4, bias=False, "
        "normalize=True, constant=True, degree=1, activation='exp', sigma=1.0, dither=0.0001, dither_in_eval=False)"
    )
    assert repr(GMU(5, 2, 1)).startswith("GMU(in_features=5, out_features=2, order=1, bias=True")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: GMU(1, 2, 1, normalize=True), ValueError, "no standard deviation"),
        (lambda: GMUConv2d(1, 2, 1, 1), ValueError, "no standard deviation"),
        (lambda: NormalizedConv2d(1, 2, 1), ValueError, "no standard deviation"),
        (lambda: MixedOrderGMU(1, 2), ValueError, "no standard deviation"),
        (lambda: MixedOrderGMU(3, 2, ()), ValueError, "number of orders"),
        (lambda: GMU(3, 2, -1), ValueError, "order must be"),
        (lambda: GMU(3, 2, 1.5), ValueError, "order must be"),
        (lambda: GMU(3, 0, 1), ValueError, "out_features must be"),
        (lambda: GMU(3, 2, 1, degree=0), ValueError, "degree must be"),
        (lambda: GMU(3, 2, 1, sigma=0), ValueError, "sigma must be"),
        (lambda: GMU(3, 2, 1, dither=float("nan")), ValueError, "dither must be"),
        (lambda: GMU(3, 2, 1, activation="relu"), ValueError, "choose from exp, neglog"),
        (lambda: GMUConv2d(1, 2, (3, 3, 3), 1), ValueError, "kernel_size must be"),
        (lambda: GMUConv2d(1, 2, 3, 1, padding="full"), ValueError, "padding must be"),
        (lambda: GMUConv2d(1, 2, 3, 1, 2, "same"), ValueError, "stride of 1"),
        (lambda: GMU(3, 2, 1)(torch.zeros(3, 4)), RuntimeError, r"\(\.\.\., 3\), not \(3, 4\)"),
        (lambda: GMU(3, 2, 1)(torch.zeros(3).double()), RuntimeError, "convert one"),
        (lambda: GMUConv2d(1, 2, 3, 1)(torch.zeros(1, 4, 4).byte()), RuntimeError, "uint8"),
        (lambda: GMUConv2d(1, 2, 3, 1)(torch.zeros(1, 3, 4, 4)), RuntimeError, "expected images"),
        (lambda: GMUConv2d(1, 2, 3, 1)(torch.zeros(1, 2, 4)), RuntimeError, "smaller than the kernel"),
    ],
)
def test_bad_arguments_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_layers_import_nothing_but_torch():
    script = (
        "import sys, torch; known = set(sys.modules); import gmulab.nn; "
        "print(*(name for name in set(sys.modules) - known if name.split('.')[0] not in sys.stdlib_module_names))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {name for name in loaded if not name.startswith(("gmulab.nn", "torch"))} == {"gmulab"}
