"""`replace_first_layer` refuses a network that has been trained, and only such a network."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional
from torch.nn.utils import prune
from torchvision.models import get_model
from torchvision.ops import FrozenBatchNorm2d

from gmulab.nn import GMUConv2d, replace_first_layer

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
UNITS = ["gmu", "normalized", "gain_control"]
NORMS = {
    "batch": lambda: nn.BatchNorm2d(4),
    "batch, with no parameters": lambda: nn.BatchNorm2d(4, affine=False),
    "group": lambda: nn.GroupNorm(2, 4),
    "layer": lambda: nn.LayerNorm(6),
    "instance": lambda: nn.InstanceNorm2d(4, affine=True),
}


def network(norm):
    return nn.Sequential(nn.Conv2d(3, 4, 3), norm, nn.ReLU(), nn.Flatten(), nn.Linear(144, 2))


def trained(model):
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    for _ in range(12):
        optimizer.zero_grad()
        functional.cross_entropy(model(torch.rand(4, 3, 8, 8)), torch.arange(4) % 2).backward()
        optimizer.step()
    return model


def assert_needs_retraining(model, sign, unit="gmu"):
    first = model[0]
    with pytest.raises(ValueError, match=rf"pretrained \(.*{sign}.*retrain=True"):
        replace_first_layer(model, unit=unit)
    assert model[0] is first
    assert replace_first_layer(model, unit=unit, retrain=True)[0] is not first


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("norm", NORMS.values(), ids=NORMS)
def test_a_norm_shows_training_even_once_it_is_loaded_elsewhere(norm, unit):
    model = network(norm())
    model.load_state_dict(trained(network(norm())).state_dict())
    assert_needs_retraining(model, "norm 1", unit)


def test_statistics_from_a_checkpoint_show_training():
    for norm in FrozenBatchNorm2d(4), nn.BatchNorm2d(4):
        norm.running_var.uniform_(1, 2)
        assert_needs_retraining(network(norm), "norm 1")


def test_without_norms_the_weights_show_training():
    model = nn.Sequential(nn.Conv2d(3, 64, 7))
    # Trained filters are smooth.
    model[0].weight.data = functional.avg_pool2d(model[0].weight.data, 3, 1, 1)
    assert_needs_retraining(model, "filters")
    model = nn.Sequential(nn.Linear(8, 40), nn.Linear(40, 40), nn.Linear(40, 40))
    for layer in model[1:]:
        # Trained dense layers have a few strong directions.
        layer.weight.data += 0.05 * torch.randn(40, 2) @ torch.randn(2, 40)
    assert_needs_retraining(model, "many of its layers")


def test_a_swap_that_changes_no_output_needs_no_retraining():
    model = trained(network(nn.BatchNorm2d(4))).eval()
    x = torch.rand(2, 3, 8, 8)
    wanted = model(x)
    replace_first_layer(model, unit="normalized", normalize=False)
    torch.testing.assert_close(model(x), wanted, atol=1e-3, rtol=0)


INITIALISERS = [
    nn.init.kaiming_normal_,
    nn.init.xavier_uniform_,
    nn.init.orthogonal_,
    nn.init.uniform_,
    nn.init.ones_,
    nn.init.zeros_,
    nn.init.dirac_,
]


@given(st.integers(2, 4), st.integers(1, 64), st.integers(1, 7), st.sampled_from(INITIALISERS), st.integers(0, 99))
def test_no_usual_start_is_taken_for_training(channels, width, size, initialise, seed):
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Conv2d(channels, width, size), nn.BatchNorm2d(width))
    initialise(model[0].weight)
    # As in DCGAN.
    nn.init.normal_(model[1].weight, 1, 0.02)
    model(torch.rand(2, channels, 8, 8))
    assert isinstance(replace_first_layer(model)[0], GMUConv2d)


def test_pruning_is_not_taken_for_training():
    replace_first_layer(prune.random_structured(nn.Conv2d(3, 16, 7), "weight", 0.75, 0))


@pytest.mark.parametrize("name", ["resnet18", "mobilenet_v3_small", "squeezenet1_1"])
def test_torchvisions_fresh_networks_are_taken(name):
    model = get_model(name)
    first = next(name for name, module in model.named_modules() if isinstance(module, nn.Conv2d))
    assert isinstance(replace_first_layer(model).get_submodule(first), GMUConv2d)
