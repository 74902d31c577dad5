"""Which layer `replace_first_layer` takes, in networks whose first layer is known from how they are written."""

import copy
import threading

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional
from torch.nn.utils import prune

from gmulab.nn import GMU, GMUConv2d, freeze, replace_first_layer


class Network(nn.Module):
    """`parts`, declared in the order given, and run by `compute(network, input)`."""

    def __init__(self, compute, **parts):
        super().__init__()
        self.compute = compute
        for name, part in parts.items():
            setattr(self, name, part)

    def forward(self, x):
        return self.compute(self, x)


def head_first(stem, **parts):
    """A network that declares its head first. `stem(network, images)` gives 8 channels."""
    parts = {"head": nn.Linear(8, 2), **parts, "conv": nn.Conv2d(3, 8, 3, padding=1)}
    return Network(lambda network, x: network.head(stem(network, x).mean((2, 3))), **parts)


def replaced(model):
    return [name for name, module in model.named_modules() if isinstance(module, GMU | GMUConv2d)]


@given(st.permutations(range(4)), st.booleans(), st.integers(2, 9))
def test_the_declared_order_does_not_matter(order, dense, width):
    def compute(network, x):
        for index in order:
            x = network.layers[index](x).relu()
        return x

    layers = nn.ModuleList(nn.Linear(width, width) if dense else nn.Conv2d(width, width, 1) for _ in order)
    model = nn.Sequential(nn.Dropout(), Network(compute, layers=layers))
    assert replaced(replace_first_layer(model)) == [f"1.layers.{order[0]}"]


def written_in_place(network, x):
    canvas = torch.zeros(x.shape)
    canvas[:, :, 1:] = x[:, :, 1:]
    return network.conv(canvas)


def of_one_size(network, x):
    assert x.shape[-2:] == network.img_size
    return network.conv(x)


FOUND = {
    "a branch on values": lambda: head_first(lambda n, x: n.conv(x / 255 if x.max() > 1 else x)),
    "a direct call": lambda: head_first(lambda n, x: n.conv.forward(x)),
    "a keyword": lambda: head_first(lambda n, x: n.conv(input=x)),
    "a view": lambda: head_first(lambda n, x: n.conv(x.view(-1, 3, 28, 28))),
    "a write in place": lambda: head_first(written_in_place),
    "one size": lambda: head_first(of_one_size, img_size=(48, 40)),
    "a norm": lambda: head_first(lambda n, x: n.conv(n.norm(x)), norm=nn.BatchNorm2d(3)),
    "a learned scale": lambda: head_first(
        lambda n, x: n.conv(x * n.gain.exp()), gain=nn.Parameter(torch.ones(3, 1, 1))
    ),
    "a fixed filter": lambda: head_first(lambda n, x: n.conv(functional.conv2d(x, torch.ones(3, 3, 3, 3)))),
    "a skip": lambda: head_first(lambda n, x: n.late(torch.cat([x, n.conv(x)], 1)), late=nn.Conv2d(11, 8, 1)),
    "an unused layer": lambda: head_first(lambda n, x: n.conv(x), unused=nn.Conv2d(3, 8, 3)),
    "a layer on constants": lambda: head_first(
        lambda n, x: n.place(torch.ones_like(x)) + n.conv(x), place=nn.Conv2d(3, 8, 1)
    ),
    "a head of another size": lambda: Network(
        lambda n, x: n.head(n.conv(x).view(-1, 8 * 35 * 35)), head=nn.Linear(8 * 35 * 35, 2), conv=nn.Conv2d(3, 8, 3)
    ),
}


@pytest.mark.parametrize("make", FOUND.values(), ids=FOUND)
def test_the_layer_that_the_input_reaches_first_is_replaced(make):
    assert replaced(replace_first_layer(make())) == ["conv"]


def test_the_input_is_the_first_argument():
    class Conditioned(nn.Module):
        def __init__(self):
            super().__init__()
            self.time = nn.Linear(1, 8)
            self.conv = nn.Conv2d(3, 8, 3)

        def forward(self, images, time):
            shift = self.time(time)
            return self.conv(images) + shift[..., None, None]

    assert replaced(replace_first_layer(Conditioned())) == ["conv"]


def test_a_learned_position_comes_before_the_first_layer():
    position = Network(lambda n, x: x + n.table, table=nn.Parameter(torch.zeros(8, 5)))
    assert replaced(replace_first_layer(nn.Sequential(position, nn.Linear(5, 2)))) == ["1"]


def through_a_stored_function():
    model = head_first(lambda n, x: n.stem(x), norm=nn.BatchNorm2d(8))
    model.stem = lambda x: model.norm(model.conv(x))
    return model


def dense(first, **parts):
    return Network(lambda n, x: n.head(first(n, x)), head=nn.Linear(4, 2), **parts)


def matrix():
    return nn.Parameter(torch.randn(4, 4))


REFUSED = {
    "two branches": (
        lambda: head_first(lambda n, x: n.conv(x) + n.other(x), other=nn.Conv2d(3, 8, 1)),
        r"several layers \(conv, other\)",
    ),
    "a route for each shape": (
        lambda: head_first(lambda n, x: n.grey(x) if x.shape[1] == 1 else n.conv(x), grey=nn.Conv2d(1, 8, 1)),
        r"several layers \(grey, conv\)",
    ),
    "a dense branch": (
        lambda: head_first(lambda n, x: n.flat(x.flatten(1))[..., None, None] + n.conv(x), flat=nn.Linear(75, 8)),
        r"several layers \(flat, conv\)",
    ),
    "an embedding": (lambda: dense(lambda n, x: n.words(x), words=nn.Embedding(9, 4)), r"\(words\).*Embedding"),
    "an embedding in sequence": (lambda: nn.Sequential(nn.Embedding(9, 4), nn.Linear(4, 2)), "Embedding"),
    "a recurrent layer": (lambda: dense(lambda n, x: n.rnn(x)[0], rnn=nn.LSTM(3, 4)), r"\(rnn\).*LSTM"),
    "a signal": (lambda: dense(lambda n, x: n.conv(x).mean(2), conv=nn.Conv1d(2, 4, 3)), r"\(conv\).*Conv1d"),
    "a product": (lambda: dense(lambda n, x: x @ n.w.T, w=matrix()), r"\(w\).*bare parameter"),
    "distances": (lambda: dense(lambda n, x: (x[:, None] - n.w).square().sum(2), w=matrix()), "bare parameter"),
    "a borrowed weight": (lambda: head_first(lambda n, x: functional.conv2d(x, n.conv.weight)), "bare parameter"),
    "a frozen layer": (lambda: freeze(nn.Sequential(GMU(4, 4, 1), nn.Linear(4, 2))), "Frozen"),
    "a dictionary": (lambda: head_first(lambda n, x: n.conv(x.get("image"))), "cannot tell.*layer="),
    "no forward": (lambda: nn.ModuleDict({"head": nn.Linear(4, 2), "stem": nn.Linear(4, 4)}), "cannot tell.*layer="),
    "no copy": (lambda: head_first(lambda n, x: n.conv(x), lock=threading.Lock()), "cannot be copied.*layer="),
    "a stored function": (through_a_stored_function, "cannot tell.*layer="),
}


@pytest.mark.parametrize(("make", "message"), REFUSED.values(), ids=REFUSED)
def test_it_never_falls_back_on_a_later_layer(make, message):
    model = make()
    state = copy.deepcopy(model.state_dict())
    with pytest.raises(ValueError, match=message):
        replace_first_layer(model)
    torch.testing.assert_close(model.state_dict(), state, atol=0, rtol=0)


def test_each_branch_can_be_named():
    model = head_first(lambda n, x: n.conv(x) + n.other(x), other=nn.Conv2d(3, 8, 1))
    replace_first_layer(model, layer="conv", batch_norm=True)
    assert replaced(replace_first_layer(model, layer="other")) == ["other", "conv"]
    with pytest.raises(ValueError, match=r"\(stem\).*no such module"):
        replace_first_layer(model, layer="stem")


def test_the_search_leaves_no_trace():
    def stem(network, x):
        return network.lazy(functional.dropout(network.norm(network.conv(x))))

    model = head_first(stem, norm=nn.BatchNorm2d(8), lazy=nn.LazyConv2d(8, 1))
    calls = []
    model.head.register_forward_hook(lambda *_: calls.append(1))
    torch.manual_seed(1)
    wanted = replace_first_layer(model.conv)
    torch.manual_seed(1)
    torch.testing.assert_close(replace_first_layer(model).conv.state_dict(), wanted.state_dict())
    assert (calls, model.training, int(model.norm.num_batches_tracked)) == ([], True, 0)
    assert model.lazy.has_uninitialized_params()


@pytest.mark.parametrize("place", ["meta", torch.float16, torch.float64], ids=str)
def test_a_pruned_network_keeps_the_type_and_device_that_it_was_moved_to(place):
    model = head_first(lambda n, x: n.conv(x))
    prune.random_unstructured(model.conv, "weight", 0.3)
    replace_first_layer(model.to(place))
    assert replaced(model) == ["conv"]
    assert (model.conv.weight.dtype, model.conv.weight.device) == (model.head.weight.dtype, model.head.weight.device)


def test_a_batch_norm_that_is_only_declared_next_does_not_serve_the_stem():
    parts = {"patches": nn.Conv2d(3, 8, 4, 4), "norm": nn.BatchNorm2d(2), "mix": nn.Conv2d(8, 2, 1)}
    model = Network(lambda n, x: n.norm(n.mix(n.patches(x))), **parts)
    assert isinstance(replace_first_layer(model).patches.norm, nn.BatchNorm2d)
