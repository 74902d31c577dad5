"""The layers under the caller's global settings, and under the tools that treat every module alike."""

import copy
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import pytest
import torch
from torch import nn
from torch.func import functional_call, stack_module_state, vmap
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn, get_swa_multi_avg_fn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

from gmulab.nn import GMU, GMUConv2d, NormalizedConv2d, freeze, init, replace_first_layer
from gmulab.nn.mixed import MixedOrderGMU

LAYERS = {
    "dense": lambda: GMU(14, 3, 2, bias=False, normalize=True, dither=1e-4),
    "mixed": lambda: MixedOrderGMU(14, 1),
    "pairs": lambda: GMUConv2d(8, 3, 1, 3),
    "coordinates": lambda: GMUConv2d(8, 3, 3, 2, padding=1),
    "convolved": lambda: GMUConv2d(8, 3, 3, 2, padding=1, dither=0),
    "control": lambda: NormalizedConv2d(8, 3, 3),
    "stem": lambda: replace_first_layer(nn.Conv2d(8, 3, 2, 2)),
}


@pytest.fixture(params=LAYERS)
def case(request):
    """A layer in evaluation mode, a batch whose first image shows only the dither, its outputs, and the builder."""
    build, x = LAYERS[request.param], torch.randn(3, 8, 4, 14)
    layer, x[0] = build().eval(), 0
    return layer, x, layer(x).detach(), build


def assert_same(found, wanted):
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=1e-4)


@contextmanager
def setting(read, write, value):
    before = read()
    write(value)
    try:
        yield
    finally:
        write(before)


def rounded_products():
    matmul = torch.backends.mkldnn.matmul
    return setting(lambda: matmul.fp32_precision, partial(setattr, matmul, "fp32_precision"), "bf16")


SETTINGS = {
    "float64": lambda: setting(torch.get_default_dtype, torch.set_default_dtype, torch.float64),
    "bfloat16": lambda: setting(torch.get_default_dtype, torch.set_default_dtype, torch.bfloat16),
    "another device": lambda: torch.device("meta"),
    "autocast": lambda: torch.autocast("cpu"),
    "inference mode": torch.inference_mode,
    "deterministic": lambda: setting(
        torch.are_deterministic_algorithms_enabled, torch.use_deterministic_algorithms, True
    ),
    "rounded products": rounded_products,
}


@pytest.mark.parametrize("name", SETTINGS)
def test_a_global_setting_changes_no_output(case, name):
    layer, x, y, _ = case
    with SETTINGS[name]():
        found = [layer(x), copy.deepcopy(layer)(x), freeze(layer)(x)]
        trained = copy.deepcopy(layer).train()(x)
    assert_same(found, [y] * 3)
    assert (trained.dtype, trained.device, bool(trained.isfinite().all())) == (x.dtype, x.device, True)
    layer(x).sum().backward()


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16], ids=str)
def test_a_new_layer_has_the_default_type(case, dtype):
    _, x, _, build = case
    with setting(torch.get_default_dtype, torch.set_default_dtype, dtype):
        layer = build()
        y = layer(x.to(dtype))
        y.square().sum().backward()
    assert {y.dtype, *(parameter.grad.dtype for parameter in layer.parameters())} == {dtype}


def test_no_product_is_in_float32_once_torch_may_round_those(case):
    # Only some processors do round, so look at the types instead of the errors.
    class Types(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            if "mm" in function.__name__ or "convolution" in function.__name__:
                seen.add(args[0].dtype)
            return function(*args, **(kwargs or {}))

    (layer, x, _, _), seen = case, set()
    with rounded_products(), Types():
        layer(x).sum().backward()
    assert seen == {torch.float64}


def test_class_svd_ignores_the_default_device():
    layer, x, labels = GMU(5, 2, 1), torch.randn(8, 5), torch.arange(8) % 2
    with torch.device("meta"):
        assert init.class_svd_(layer, x, labels).tolist() == [0, 1]


@pytest.mark.parametrize("rule", [None, get_swa_multi_avg_fn(), get_ema_multi_avg_fn(0.99)], ids=["mean", "swa", "ema"])
def test_an_average_of_equal_layers_is_that_layer(case, rule):
    layer, x, y, _ = case
    if hasattr(layer, "norm") and rule is not None:
        # torch's fused rule cannot average the integer that its own batch norm counts with.
        layer.norm.num_batches_tracked = None
    if hasattr(layer, "dither_seed"):
        layer.dither_seed.fill_(2**31 - 77)
        y = layer(x)
    average = AveragedModel(layer, multi_avg_fn=rule, use_buffers=True)
    for _ in range(5):
        average.update_parameters(layer)
    assert_same(average(x), y)


def test_an_average_of_equal_state_dicts_is_that_layer(case):
    layer, x, y, build = case
    other = build().eval()
    other.load_state_dict({key: 0.999 * value + 0.001 * value for key, value in layer.state_dict().items()})
    assert_same(other(x), y)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_a_narrow_type_keeps_the_seed(dtype):
    layer = GMUConv2d(1, 2, 3, 1)
    seed = layer.state_dict()["dither_seed"]
    torch.testing.assert_close(layer.to(dtype).float().state_dict()["dither_seed"], seed)
    assert seed.dtype == torch.int64


@pytest.mark.parametrize("assign", [True, False])
def test_a_layer_built_on_the_meta_device_loads_and_moves(case, assign):
    layer, x, y, build = case
    with torch.device("meta"):
        empty = build().eval()
    (empty if assign else empty.to_empty(device="cpu")).load_state_dict(layer.state_dict(), assign=assign)
    assert torch.equal(empty.to("cpu")(x), y)


def test_the_memory_format_outlasts_other_moves():
    layer, x = GMUConv2d(1, 2, 3, 1).to(memory_format=torch.channels_last), torch.rand(2, 1, 5, 5)
    assert not copy.deepcopy(layer).double().float().cpu()(x).is_contiguous()
    assert layer.to(memory_format=torch.contiguous_format)(x).is_contiguous()


@pytest.mark.filterwarnings("ignore:There is a performance drop")
def test_each_member_of_a_stacked_ensemble_keeps_its_dither():
    layers, x = [GMUConv2d(1, 2, 3, 1).eval() for _ in range(2)], torch.zeros(1, 1, 5, 5)
    found = vmap(lambda *state: functional_call(layers[0], state, x))(*stack_module_state(layers))
    assert_same(found, torch.stack([layer(x) for layer in layers]))


def test_threads_may_share_a_layer(case):
    layer, x, _, _ = case
    inputs = [x[:, :, : 3 + i % 2] for i in range(12)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(torch.no_grad()(layer.forward), inputs))
    assert_same(found, [layer(x) for x in inputs])


def test_activation_checkpointing_gives_the_same_gradients(case):
    layer, x, y, _ = case
    found = []
    for run in layer.train(), partial(checkpoint, layer, use_reentrant=False):
        torch.manual_seed(1)
        found.append(torch.autograd.grad(run(x), list(layer.parameters()), y))
    assert_same(*found)
