"""Networks as earlier releases described them in model.json and record.json."""

import pytest

from gmulab.migrations import current_model, current_params
from gmulab.models.catalogue import shipped, specification


@pytest.mark.parametrize(
    "builder",
    [
        "attention:subspace_transformer",
        "depth_cnn:gmu_cnn",
        "depth_cnn:normalized_cnn",
        "subspace:subspace_gmu",
        "synthetic:gmu_layer",
        "synthetic:gmu_mlp",
        "synthetic:single_gmu",
        "tabular:gmu_resnet",
    ],
)
def test_a_builder_that_has_moved_is_found_in_the_catalogue(builder):
    current = current_model({"builder": f"gmulab.models.{builder}", "options": {}})["builder"]
    assert current in {model.builder for model in shipped().models.values()}
    assert current.partition(":")[2] == builder.partition(":")[2]


@pytest.mark.parametrize("unit", ["convolution", "gmu", "normalized", "gain_control"])
def test_a_first_layer_that_was_only_named_gets_todays_description(unit):
    stored = {"model": {"builder": "gmulab.models.cnn:cnn", "options": {"unit": unit}}}
    assert current_params(stored) == {"model": specification("cnn", unit=unit)}
