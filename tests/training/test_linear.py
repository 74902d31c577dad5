"""The faster matrix products, against torch's own. They are forced here, so that any x86 processor tests them."""

import pickle

import pytest
import torch
from torch import nn

from gmulab import products
from gmulab.nn import GMU, GMUConv2d
from gmulab.training.settings import Training
from gmulab.training.trainer import backward_pass

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="torch was built without oneDNN")


@pytest.fixture
def forced(monkeypatch):
    monkeypatch.setattr(products, "_has_wide_amd", lambda: True)
    monkeypatch.setattr(products, "FEWEST_MULTIPLY_ADDS", 1)


def layouts(rows, columns):
    yield torch.randn(rows, columns)
    yield torch.randn(columns, rows).T
    yield torch.randn(2 * rows, 3 * columns)[::2, ::3]
    yield torch.randn(1, columns).expand(rows, -1)


@pytest.mark.parametrize("sizes", [(7, 5, 3), (1, 4, 1), (6, 1, 9), (0, 3, 2)])
def test_a_product_takes_any_layout(forced, sizes):
    for a in layouts(*sizes[:2]):
        for b in layouts(*sizes[1:]):
            with torch.no_grad():
                torch.testing.assert_close(products.product(a, b), (a.double() @ b.double()).float())


def test_the_gradients_of_a_step_are_those_of_torch_in_float64(forced):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(5, 16), GMU(16, 9, 2), nn.Linear(9, 8, bias=False), nn.Tanh(), nn.Linear(8, 3))
    wide = pickle.loads(pickle.dumps(model)).double()
    x, y = torch.randn(20, 5), torch.arange(20) % 3
    backward_pass(model, nn.CrossEntropyLoss(), Training(), torch.device("cpu"))(x, y)
    nn.functional.cross_entropy(wide(x.double()), y).backward()
    for ours, theirs in zip(model.parameters(), wide.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad.float(), rtol=1e-3, atol=1e-6)
    assert not any("forward" in vars(layer) for layer in model.modules())


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_stem_with_long_patches_has_the_values_and_gradients_of_float64(forced, layout):
    torch.manual_seed(0)
    stem = GMUConv2d(3, 4, 7, 3, 2, 3, dither=0)
    wide = pickle.loads(pickle.dumps(stem)).double()
    x = torch.rand(2, 3, 12, 12).contiguous(memory_format=layout)
    grad = torch.randn(2, 4, 6, 6).contiguous(memory_format=layout)
    outputs = [stem(x), wide(x.double())]
    for y in outputs:
        y.backward(grad.to(y.dtype))
    torch.testing.assert_close(outputs[0], outputs[1].float(), rtol=1e-4, atol=1e-5)
    torch.testing.assert_close(stem.weight.grad, wide.weight.grad.float(), rtol=1e-3, atol=1e-4)
