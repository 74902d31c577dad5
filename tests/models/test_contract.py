"""What every entry of the catalog must do."""

import pytest
import torch

from gmulab.errors import GmulabError
from gmulab.models import build
from gmulab.models.catalogue import catalog
from gmulab.training.batches import place


@pytest.mark.parametrize("name", catalog())
def test_a_model_trains_reloads_and_predicts_each_input_alone(name):
    entry = catalog()[name]
    torch.manual_seed(0)
    model = place(build(name, entry.example, 7), "cpu")
    inputs = torch.rand(3, *entry.example)
    outputs = model(inputs)
    assert outputs.shape == (3, (entry.outputs or 7))
    torch.nn.functional.cross_entropy(outputs, torch.arange(3)).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.requires_grad and weight.numel())
    twin = build(name, entry.example, 7)
    twin.load_state_dict(model.state_dict())
    with torch.no_grad():
        torch.testing.assert_close(twin.eval()(inputs[1:2]), model.eval()(inputs)[1:2], atol=1e-3, rtol=1e-3)


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(GmulabError, match='did you mean "gmu_cnn"'):
        build("gmu-cnn", (1, 28, 28), 10)
