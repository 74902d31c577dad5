import copy

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy, pad
from torchvision.models import VisionTransformer

from gmulab.nn import GMU, GMUConv2d, NormalizedConv2d, replace_first_layer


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


def test_options_reach_the_new_layer():
    assert replace_first_layer(nn.Linear(4, 2), 1, normalize=True, sigma=2.0).sigma == 2
    assert replace_first_layer(nn.Conv2d(1, 2, 3), dither=0).dither == 0
    with pytest.raises(ValueError, match='"gmu", "normalized" or "gain_control"'):
        replace_first_layer(nn.Conv2d(1, 2, 3), unit="normalised")
    with pytest.raises(ValueError, match="is a convolution"):
        replace_first_layer(nn.Linear(4, 2), unit="normalized")


def wrapped(around, padding=0):
    class Custom(nn.Conv2d):
        def forward(self, x):
            return around(super().forward, x)

    return Custom(3, 4, 3, stride=2, padding=padding)


def hooked():
    layer = nn.Conv2d(3, 4, 3)
    layer.register_forward_pre_hook(lambda _, inputs: pad(inputs[0], (1, 1, 1, 1)))
    return layer


@pytest.mark.parametrize(
    "first",
    [
        lambda: wrapped(lambda convolve, x: convolve(pad(x, (0, 1, 0, 1)))),
        lambda: wrapped(lambda convolve, x: convolve(pad(x, (0, 0, 0, 1))), padding=1),
        lambda: wrapped(lambda convolve, x: convolve(x[..., :-1])),
        lambda: wrapped(lambda convolve, x: convolve(x.roll(1, -1))),
        lambda: wrapped(lambda convolve, x: convolve(x).relu()),
        hooked,
    ],
)
def test_a_layer_that_does_more_than_convolve_is_refused(first):
    with pytest.raises(ValueError, match="does more than its attributes say"):
        replace_first_layer(nn.Sequential(first()))


def test_the_control_starts_from_the_weights_that_were_in_use():
    class Standardised(nn.Conv2d):
        def forward(self, x):
            return self._conv_forward(x, self.weight / self.weight.std(), self.bias)

    for old in nn.Conv2d(3, 4, 3, 2, 1, bias=False), Standardised(3, 4, (3, 2), 2):
        new, x = replace_first_layer(old, unit="normalized", normalize=False, dither=0), torch.rand(2, 3, 8, 8)
        assert isinstance(new, NormalizedConv2d)
        torch.testing.assert_close(new(x), old(x))


def test_each_gmu_starts_tuned_to_its_old_filter():
    old = nn.Conv2d(3, 4, 3)
    old.weight.data[3] = 0
    new = replace_first_layer(old, dither=0)
    torch.testing.assert_close(new(5 * old.weight[:3] + 2).flatten(1).diagonal(), torch.ones(3))
    assert new.weight[3, 0].std() > 0.05


@pytest.mark.parametrize(
    ("layers", "options", "normed"),
    [
        (lambda: [nn.Conv2d(3, 4, 4, 4)], {}, True),
        (lambda: [nn.Conv2d(3, 4, 11, 4), nn.ReLU(), nn.Conv2d(4, 4, 1), nn.BatchNorm2d(4)], {}, True),
        (lambda: [nn.Conv2d(3, 4, 7, 2), nn.BatchNorm2d(4)], {}, False),
        (lambda: [nn.Conv2d(3, 4, 3)], {}, False),
        (lambda: [nn.Conv2d(3, 4, 3)], {"batch_norm": True}, True),
        (lambda: [nn.Conv2d(3, 4, 4, 4)], {"batch_norm": False}, False),
    ],
)
def test_a_stem_gets_a_batch_norm_where_it_needs_one(layers, options, normed):
    stem = replace_first_layer(nn.Sequential(*layers()), **options)[0]
    assert isinstance(stem, GMUConv2d)
    assert hasattr(stem, "norm") == normed


def test_a_vision_transformer_is_alive_at_once_and_learns():
    def stripes(n):
        """Noisy waves that run down (class 0) or across (class 1)."""
        labels, waves = torch.arange(n) % 2, torch.sin(torch.arange(32) / 2 + 7 * torch.rand(n, 1, 1, 1))
        images = waves.expand(n, 3, 32, 32)
        return torch.where(labels[:, None, None, None] == 1, images, images.mT) + torch.randn(n, 3, 32, 32), labels

    model = replace_first_layer(VisionTransformer(32, 16, 1, 2, 16, 16, num_classes=2)).eval()
    assert 0.5 < model.conv_proj(stripes(64)[0]).std((0, 2, 3)).median() < 2
    optimizer = torch.optim.SGD(model.train().parameters(), lr=0.02, momentum=0.9)
    for images, labels in map(stripes, [16] * 30):
        optimizer.zero_grad()
        cross_entropy(model(images), labels).backward()
        optimizer.step()
    images, labels = stripes(100)
    assert (model.eval()(images).argmax(1) == labels).float().mean() > 0.9


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_a_stem_in_16_bits_trains_on_differences_that_16_bits_cannot_hold(dtype):
    stem = replace_first_layer(nn.Conv2d(3, 4, 16, 16, dtype=dtype), dither=0)
    wide = copy.deepcopy(stem).float()
    x = torch.rand(8, 3, 32, 32).to(dtype)
    torch.compiler.reset()
    y = torch.compile(stem, fullgraph=True, backend="aot_eager")(x)
    torch.testing.assert_close(y, wide(x.float()).to(dtype), atol=0.02, rtol=0.02)
    torch.testing.assert_close(stem.norm.running_mean, wide.norm.running_mean)
    y.square().mean().backward()
    assert {parameter.grad.dtype for parameter in stem.parameters()} == {dtype}
