import pytest
import torch
from scipy import stats

from gmulab.nn import GMU, GMUConv2d
from gmulab.nn.control import NormalizedConv2d
from gmulab.nn.dither import fixed_pattern

layers = pytest.mark.parametrize(
    "build",
    [
        lambda **options: GMUConv2d(1, 4, 3, 3, **options),
        lambda **options: NormalizedConv2d(1, 4, 3, **options),
        lambda **options: GMU(8, 4, 2, bias=False, normalize=True, constant=True, **{"dither": 1e-4, **options}),
    ],
    ids=["convolution", "control", "dense"],
)
FLAT = torch.ones(3, 1, 8, 8)


@layers
def test_training_draws_fresh_noise_from_torchs_generator(build):
    layer = build()
    torch.manual_seed(1)
    first, second = layer(FLAT), layer(FLAT)
    assert (first - second).abs().max() > 0.1
    assert (first[0] - first[1]).abs().max() > 0.1
    torch.manual_seed(1)
    assert torch.equal(layer(FLAT), first)


@layers
def test_evaluation_is_repeatable_and_independent_of_the_batch(build):
    layer, state = build().eval(), torch.get_rng_state()
    y = layer(FLAT)
    assert torch.equal(torch.get_rng_state(), state)
    with torch.no_grad():
        layer(torch.ones(2, 1, 5, 8))
        assert torch.equal(layer(FLAT), y)
    torch.testing.assert_close(layer(torch.cat([torch.zeros(4, 1, 8, 8), FLAT[:1]]))[4], y[0])


@layers
def test_dither_can_be_kept_to_training(build):
    layer, none = build(dither_in_eval=False), build(dither=0)
    none.load_state_dict(layer.state_dict())
    assert not torch.equal(layer(FLAT), none(FLAT))
    assert torch.equal(layer.eval()(FLAT), none(FLAT))


def test_a_flat_patch_looks_like_a_random_one():
    layer = GMUConv2d(1, 1, 3, 3, stride=3).eval()
    with torch.no_grad():
        flat, random = layer(torch.ones(1, 150, 150)).flatten(), layer(torch.randn(1, 150, 150)).flatten()
    assert stats.ks_2samp(flat, random).pvalue > 0.01


def test_in_training_each_image_gets_white_noise_and_its_own_patches():
    noise = GMUConv2d(1, 1, 3, 1).noise(torch.empty(9, 4, 20_000))
    assert stats.kstest(noise[:, 3].flatten(), "norm").pvalue > 0.01
    for values in torch.cat([noise[:, 1], noise[:, 1].roll(1, 1)]), noise[4]:
        assert (torch.corrcoef(values) - torch.eye(len(values))).abs().max() < 0.03


def test_the_fixed_pattern_is_white_standard_normal_noise(device):
    one, other = (fixed_pattern(torch.tensor(seed, device=device), 9, 20_000).cpu() for seed in (0, 1))
    assert stats.kstest(one.flatten(), "norm").pvalue > 0.01
    correlations = torch.corrcoef(torch.cat([one, other, one.roll(1, 1)]))
    assert (correlations - torch.eye(27)).abs().max() < 0.03
