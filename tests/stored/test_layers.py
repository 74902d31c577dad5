"""version1/layers.pt holds the layers of `fresh()` as version 0.1 pickled them, their state dict, and their outputs.

version2/layers.pt holds the same of `later()`, and a frozen copy, as the next release wrote them.
"""

import copy
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from gmulab.nn import GMU, GainControlConv2d, GMUConv2d, NormalizedConv2d, freeze, replace_first_layer
from gmulab.nn.mixed import MixedOrderGMU

# The zeros make flat patches, whose outputs are those of the dither.
IMAGES = (torch.arange(2 * 8 * 6 * 6).view(2, 8, 6, 6) ** 2 % 251 / 251).triu(1)


def fresh():
    return nn.ModuleDict(
        {
            "pairs": GMUConv2d(8, 2, 1, 3, padding=1),
            "coordinates": GMUConv2d(8, 2, 2, 1),
            "no dither": GMUConv2d(8, 2, 2, 1, dither=0),
            "biased": GMUConv2d(8, 2, 2, 1, bias=True, dither=0.01),
            "control": NormalizedConv2d(8, 2, 2),
            "stem": replace_first_layer(nn.Conv2d(8, 2, 2, 2), 1),
            "dense": GMU(6, 2, 2, dither=0.1),
            "mixed": MixedOrderGMU(6, 1),
        }
    ).eval()


def later():
    return nn.ModuleDict(
        {
            "gain control": GainControlConv2d(8, 2, 3, padding=1, scale=0.5),
            "stem": replace_first_layer(nn.Conv2d(8, 2, 2, 2), 1),
            "dense": GMU(6, 2, 2, dither=0.1),
        }
    ).eval()


@pytest.fixture
def stored():
    return torch.load(Path(__file__).with_name("version1") / "layers.pt", weights_only=False)


def assert_as_stored(layers, stored):
    torch.testing.assert_close({name: layer(IMAGES)[:, :2] for name, layer in layers.items()}, stored["outputs"])


@pytest.mark.parametrize("assign", [False, True])
def test_a_state_dict_gives_its_outputs_and_is_saved_again_as_it_was(stored, assign):
    layers = fresh()
    layers.load_state_dict(stored["state"], assign=assign)
    assert_as_stored(layers, stored)
    torch.testing.assert_close(layers.state_dict(), stored["state"], atol=0, rtol=0)


def test_pickled_layers_give_their_outputs_whatever_is_done_to_them(stored):
    layers = stored["modules"]
    average = AveragedModel(layers, multi_avg_fn=get_ema_multi_avg_fn(0.99), use_buffers=True)
    for _ in range(3):
        average.update_parameters(layers)
    for same in layers, average.module, freeze(layers), copy.deepcopy(layers).double().float():
        assert_as_stored(same, stored)
    assert layers["pairs"](IMAGES).is_contiguous(memory_format=torch.channels_last)
    for layer in layers.train().values():
        layer(IMAGES).sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in layers.parameters())


def test_the_next_releases_layers_give_their_outputs_on_pixels_of_any_scale():
    stored = torch.load(Path(__file__).with_name("version2") / "layers.pt", weights_only=False)
    rebuilt = later()
    rebuilt.load_state_dict(stored["state"])
    for layers in rebuilt, stored["modules"]:
        torch.testing.assert_close(layers.state_dict(), stored["state"], atol=0, rtol=0)
    for layers in rebuilt, stored["modules"], stored["frozen"], freeze(stored["modules"]):
        for images, outputs in (IMAGES, stored["outputs"]), (4 * IMAGES - 2, stored["normalised outputs"]):
            found = {name: layer(images)[:, :2] for name, layer in layers.items()}
            torch.testing.assert_close(found, outputs, atol=1e-4, rtol=1e-4)
    with torch.autocast("cpu"):
        assert stored["frozen"]["dense"](IMAGES).dtype == torch.float32
    for layer in stored["modules"].train().values():
        layer(IMAGES).sum().backward()
