import copy
import io
import pickle

import numpy as np
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils import parametrizations, parametrize, prune

from gmulab.models import build
from gmulab.models.catalogue import catalog
from gmulab.nn import GMU, GainControlConv2d, GMUConv2d, NormalizedConv2d, freeze, replace_first_layer
from gmulab.nn.dither import fixed_pattern
from gmulab.nn.frozen import Pattern
from gmulab.training.calibration import calibrate
from tests.nn.oracle import array, expected
from tests.nn.test_accuracy import variants

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::torch.jit.TracerWarning")
# One network for each builder and kind of first layer, and the shallower ResNet.
KINDS = {
    (entry.builder, entry.options.get("unit")): name
    for name, entry in catalog().items()
    if not entry.builder.endswith("resnet:resnet") or name == "gmu_resnet18"
}
WINDOWS = [{"kernel_size": 3, "padding": 1}, {"kernel_size": (3, 2), "stride": (2, 1), "dilation": (1, 2)}]


def assert_same(found, wanted):
    torch.testing.assert_close(found, wanted, atol=2e-4, rtol=2e-4)


def in_onnxruntime(model, example, dynamo=False):
    if dynamo:
        file = torch.onnx.export(model, (example,), dynamic_shapes=({0: "n"},)).model_proto.SerializeToString()
    else:
        buffer = io.BytesIO()
        torch.onnx.export(model, (example,), buffer, dynamo=False, input_names=["x"], dynamic_axes={"x": {0: "n"}})
        file = buffer.getvalue()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    return lambda x: torch.from_numpy(session.run(None, {session.get_inputs()[0].name: x.numpy()})[0])


def settled(model, shape):
    """`model` in evaluation mode, with the batch statistics of random inputs."""
    calibrate(model, [torch.rand(16, *shape)])
    return model.eval()


@pytest.mark.parametrize("name", KINDS.values())
def test_a_frozen_network_passes_fx_torchscript_and_onnx(name):
    shape = catalog()[name].example
    narrow = {} if name in ("gmu_resnet18", "linear", "gmu_layer", "power_gmu") else {"width": 4}
    model, x = settled(build(name, shape, 3, **narrow), shape), torch.rand(3, *shape)
    x[0, ..., :9] = 0
    frozen, y = freeze(model), model(x)
    for run in frozen, torch.fx.symbolic_trace(frozen), torch.jit.script(frozen), in_onnxruntime(frozen, x[:2]):
        assert_same((run(x), run(x[:1])), (y, y[:1]))


class OwnNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.branches = nn.ModuleList([GMUConv2d(1, 2, 2, 1), NormalizedConv2d(1, 2, 2, dither=0)])
        self.head = self.alias = GMU(4, 4, 2, normalize=True)

    def forward(self, x):
        return self.alias(self.head(torch.cat([branch(x) for branch in self.branches], 1).mean((2, 3))))


def test_a_users_network_passes_the_current_exporter_and_is_left_as_it_was():
    model, x = OwnNetwork(), torch.rand(5, 1, 6, 6).triu()
    before, state = copy.deepcopy(model), torch.get_rng_state()
    frozen = freeze(model)
    assert torch.equal(torch.get_rng_state(), state)
    assert model.training
    assert all(parameter.requires_grad for parameter in model.parameters())
    torch.testing.assert_close(model.state_dict(), before.state_dict())
    assert not any(parameter.requires_grad for parameter in frozen.parameters())
    assert_same(in_onnxruntime(frozen, x[:2], dynamo=True)(x), before.eval()(x))


@given(variants, st.sampled_from([0, 100]), st.sampled_from(WINDOWS))
def test_every_frozen_variant_is_least_squares(options, offset, window):
    torch.manual_seed(0)
    convolution = GMUConv2d(3, 3, **window, **options, dither=0)
    for layer, shape in (GMU(18, 3, **options), (2, 4, 18)), (convolution, (2, 3, 5, 6)):
        x = offset + torch.rand(shape)
        np.testing.assert_allclose(array(freeze(layer)(x)), expected(layer, x), atol=1e-4, rtol=1e-6)


@pytest.mark.parametrize(
    "make",
    [
        lambda: GMUConv2d(1, 3, 3, 3, padding="same"),
        lambda: GMUConv2d(1, 3, (4, 5), 1, padding="same", sigma=0.2),
        lambda: GMUConv2d(1, 3, 3, 2, bias=True, dither=0.01),
        lambda: GMUConv2d(1, 3, 3, 3, dither_in_eval=False),
        lambda: NormalizedConv2d(1, 3, 2, 2),
        lambda: NormalizedConv2d(1, 3, 2, normalize=False, bias=False, dither=0.1),
    ],
)
def test_flat_images_of_any_size_get_the_layers_dither(make):
    layer = make().eval()
    frozen = freeze(layer)
    scripted = torch.jit.script(frozen)
    for shape in (2, 1, 6, 7), (1, 9, 5), (0, 1, 6, 7):
        x = torch.full(shape, 0.7)
        assert_same([frozen(x), scripted(x)], [layer(x)] * 2)
    assert freeze(layer.bfloat16())(x.bfloat16()).dtype == torch.bfloat16


def test_the_table_stands_in_for_erfinv():
    layer = GMUConv2d(1, 1, 3, 1, dither=1.0)
    torch.testing.assert_close(
        Pattern(layer, 9)(30_000), fixed_pattern(layer.dither_seed, 9, 30_000), atol=2e-6, rtol=0
    )


@pytest.mark.parametrize(("weight", "moved"), [(2.0, True), (-2.0, False)])
def test_pooling_moves_ahead_only_of_an_increasing_batch_norm(weight, moved):
    model = nn.Sequential(GMUConv2d(1, 2, 3, 3), nn.BatchNorm2d(2), nn.Identity(), nn.MaxPool2d(3, 2, 1)).eval()
    model[1].weight.data[0], x = weight, torch.rand(2, 1, 9, 9)
    frozen = freeze(model)
    assert isinstance(frozen[3], nn.Identity) == moved
    assert_same(frozen(x), model(x))


class Rescaled(nn.BatchNorm1d):
    def forward(self, x):
        return 3 * super().forward(x)


class Rectified(nn.BatchNorm1d):
    def forward(self, x):
        return super().forward(x).relu()


class OnLastDimension(nn.BatchNorm1d):
    def forward(self, x):
        return super().forward(x.mT).mT


@pytest.mark.parametrize(("kind", "replaced"), [(Rescaled, True), (Rectified, False), (OnLastDimension, False)])
def test_a_subclass_of_batch_norm_becomes_torchs_own_only_if_that_is_the_same(kind, replaced):
    norm, x = settled(kind(2), (2, 2)), torch.randn(4, 2, 2)
    assert (type(freeze(norm)) is nn.BatchNorm1d) == replaced
    assert_same(freeze(norm)(x), norm(x))


def test_what_would_be_lost_is_refused():
    class Doubled(GMU):
        def forward(self, x):
            return 2 * super().forward(x)

    hooked = GMU(3, 2, 1)
    hooked.register_forward_hook(lambda module, inputs, y: 2 * y)
    for layer in Doubled(3, 2, 1), hooked:
        with pytest.raises(ValueError, match="cannot freeze 1: it has hooks or its own forward"):
            freeze(nn.Sequential(nn.ReLU(), layer))


def pruned(layer, name="weight"):
    return prune.l1_unstructured(layer, name, 0.3)


REWEIGHTINGS = {
    "pruned": pruned,
    "pruned twice": lambda layer: pruned(pruned(layer)),
    "older weight norm": nn.utils.weight_norm,
    "older weight norm, pruned": lambda layer: pruned(nn.utils.weight_norm(layer), "weight_g"),
    "older spectral norm": nn.utils.spectral_norm,
    "weight norm": parametrizations.weight_norm,
    "spectral norm": parametrizations.spectral_norm,
    "parametrised": lambda layer: parametrize.register_parametrization(layer, "weight", nn.Tanh()),
}
REWEIGHTED = {
    "torch's": lambda: nn.Conv2d(3, 4, 3),
    "convolutional": lambda: GMUConv2d(3, 4, 3, 2),
    "dense": lambda: GMU(8, 4, 2),
    "control": lambda: NormalizedConv2d(3, 4, 3),
    "gain control": lambda: GainControlConv2d(3, 4, 3),
    "stem": lambda: replace_first_layer(nn.Conv2d(3, 4, 2, 2), 2),
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("reweight", REWEIGHTINGS.values(), ids=REWEIGHTINGS)
@pytest.mark.parametrize("make", REWEIGHTED.values(), ids=REWEIGHTED)
def test_computed_weights_are_frozen_as_they_are_now(make, reweight):
    model = nn.Sequential(reweight(make()))
    x = torch.rand(2, 3, 8, 8)
    model(x).square().mean().backward()
    # The weight that the hooks last computed is now out of date.
    torch.optim.Adam(model.parameters(), 0.01).step()
    state = copy.deepcopy(model.state_dict())
    frozen = pickle.loads(pickle.dumps(freeze(model)))
    frozen.load_state_dict(frozen.state_dict())
    torch.testing.assert_close(model.state_dict(), state, atol=0, rtol=0)
    # A pruned weight norm lags one call behind.
    model.eval()(x)
    assert_same([frozen(x), torch.jit.script(frozen)(x)], [model(x)] * 2)


def test_pruning_one_of_two_tied_layers_leaves_the_other_whole():
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    model[1].weight = model[0].weight
    pruned(model[0])
    x = torch.rand(3, 4)
    assert_same(freeze(model)(x), model(x))


def test_a_network_that_keeps_its_last_activations_is_frozen():
    model = nn.Sequential(GMU(3, 2, 1))
    x = torch.rand(2, 3)
    model.kept = {"outputs": [model(x)]}
    assert_same(freeze(model)(x), model(x))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize(
    "make",
    [
        *REWEIGHTED.values(),
        lambda: GMUConv2d(3, 4, 3, 2, bias=True),
        lambda: pruned(GMUConv2d(3, 4, 3, 2)),
        lambda: replace_first_layer(nn.Conv2d(3, 4, 8, 8)),
    ],
)
def test_16_bits_cost_only_rounding_whether_they_come_before_or_after_freezing(make, dtype):
    x = torch.rand(4, 3, 16, 8).to(dtype)
    x[0, :, :8] = 0.5
    # Weights that 16 bits hold exactly.
    model = make().eval().to(dtype).float()
    wanted = model(x.float())
    converted = freeze(model).to(dtype)
    frozen = freeze(model.to(dtype))
    for run in model, frozen, converted, torch.jit.script(frozen):
        for autocast in False, True:
            with torch.autocast("cpu", dtype, enabled=autocast and not isinstance(run, torch.jit.ScriptModule)):
                y = run(x)
            assert y.dtype == dtype
            assert (y - wanted).norm() < torch.finfo(dtype).eps * wanted.norm()


@pytest.mark.parametrize("dynamo", [False, True])
def test_a_pruned_float16_network_runs_in_onnxruntime(dynamo):
    model = nn.Sequential(pruned(replace_first_layer(nn.Conv2d(3, 4, 8, 8))), pruned(nn.Conv2d(4, 2, 1))).eval().half()
    x = torch.rand(3, 3, 16, 16).half()
    torch.testing.assert_close(in_onnxruntime(freeze(model), x[:2], dynamo)(x), model(x), atol=5e-3, rtol=5e-3)
