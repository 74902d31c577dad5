"""The networks of the study `depth`."""

import pytest
import torch

from gmulab.errors import GmulabError
from gmulab.models import build
from gmulab.models.catalogue import catalog
from gmulab.nn import GMUConv2d

SHAPE = 1, 28, 28
NETWORKS = [name for name in catalog() if name.startswith("depth_") or name.endswith("_attention")]


def size(name, width):
    return sum(parameter.numel() for parameter in build(name, SHAPE, 10, width=width).parameters())


@pytest.mark.parametrize("name", [name for name in NETWORKS if catalog()[name].role != "baseline"])
def test_a_network_is_the_size_of_its_baseline(name):
    baseline = "dot_attention" if name.endswith("attention") else "depth_cnn"
    for width in 16, 24, 32, 64:
        assert size(name, width) == pytest.approx(size(baseline, width), rel=0.03)


@pytest.mark.parametrize(("name", "layers"), [("first", [1]), ("second", [2]), ("every", [1, 2, 3, 4])])
def test_the_gmus_are_where_the_name_says(name, layers):
    found = [layer for layer in build(f"depth_gmu_{name}", SHAPE, 10) if hasattr(layer, "in_channels")]
    assert [number for number, layer in enumerate(found, 1) if isinstance(layer, GMUConv2d)] == layers


@pytest.mark.parametrize("name", ["depth_gmu_every", "subspace_attention"])
def test_any_image_passes_and_a_vector_is_refused(name):
    assert build(name, (3, 9, 14), 5, width=4)(torch.rand(2, 3, 9, 14)).shape == (2, 5)
    with pytest.raises(GmulabError, match="takes images"):
        build(name, (20,), 5)
