import pytest
import torch
from torch import nn

from gmulab.nn import GMU, GMUConv2d, replace_first_layer


def test_a_nested_convolution_keeps_its_window_type_and_mode():
    stem = nn.Sequential(nn.BatchNorm2d(3), nn.Conv2d(3, 8, (5, 3), 2, (2, 1), (1, 2)), nn.ReLU(inplace=True))
    model, x = nn.Sequential(stem, nn.Conv2d(8, 2, 1)).double().eval(), torch.rand(2, 3, 12, 12).double()
    shape, second = model(x).shape, model[1]
    assert replace_first_layer(model, order=2) is model
    assert isinstance(stem[1], GMUConv2d)
    assert (stem[1].weight.shape, stem[1].training, model[1], model(x).shape) == ((8, 2, 45), False, second, shape)
    model(x).sum().backward()
    assert stem[1].weight.grad.any()


def test_a_linear_layer_is_replaced_wherever_it_is_shared():
    shared = nn.Linear(4, 4)
    model = replace_first_layer(nn.Sequential(nn.Flatten(), shared, shared))
    assert isinstance(model[1], GMU)
    assert model[1] is model[2]
    assert model[1].order == 3


def test_a_bare_layer_is_returned_as_its_counterpart():
    assert replace_first_layer(nn.Conv2d(1, 2, 3, padding="same")).padding == "same"


@pytest.mark.parametrize(
    ("first", "message"),
    [
        (lambda: nn.Conv2d(4, 4, 3, groups=2), "groups=1"),
        (lambda: nn.Conv2d(4, 4, 3, padding_mode="reflect"), "zeros"),
        (lambda: nn.Conv2d(1, 4, 1), "standard deviation"),
        (lambda: nn.Conv1d(4, 4, 3), "Conv1d"),
        (lambda: nn.LazyLinear(4), "run the model once"),
        (lambda: GMU(4, 4, 1), "is a GMU"),
    ],
)
def test_an_unsuitable_first_layer_is_refused_and_the_model_kept(first, message):
    model = nn.Sequential(first(), nn.Linear(4, 2))
    before = list(model)
    with pytest.raises(ValueError, match=rf"first layer \(0\).*{message}"):
        replace_first_layer(model)
    assert list(model) == before


def test_a_model_without_layers_is_refused():
    with pytest.raises(ValueError, match="has no"):
        replace_first_layer(nn.ReLU())
