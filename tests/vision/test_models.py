import math

import pytest
import torch

from gmulab.errors import GmulabError
from gmulab.models import build

FAMILIES = [
    (("cnn", "gmu_cnn", "normalized_cnn"), (1, 28, 28)),
    (("vgg16", "gmu3_vgg16", "gmu8_vgg16", "normalized_vgg16"), (3, 32, 32)),
    (("norb_cnn", "gmu1_norb_cnn", "gmu1_degree2_norb_cnn", "gmu3_norb_cnn", "normalized_norb_cnn"), (2, 64, 64)),
    (("resnet18", "gmu_resnet18", "normalized_resnet18"), (3, 32, 32)),
]


def parameters(name, shape, classes, **options):
    with torch.device("meta"):
        return sum(parameter.numel() for parameter in build(name, shape, classes, **options).parameters())


@pytest.mark.parametrize(
    ("baseline", "shape", "classes", "options", "count", "percent_more"),
    [
        ("cnn", (1, 28, 28), 10, {}, 388_618, {"gmu_cnn": "0.28", "normalized_cnn": "0.000"}),
        ("vgg16", (3, 32, 32), 10, {}, 14_728_266, {"gmu3_vgg16": "0.023", "gmu8_vgg16": "0.082"}),
        ("resnet18", (3, 32, 32), 10, {}, 11_181_642, {"gmu_resnet18": "0.168", "normalized_resnet18": "0.00000"}),
        ("norb_cnn", (1, 64, 64), 10, {"printed": True}, 520_714, {"gmu1_norb_cnn": "-0.01", "gmu3_norb_cnn": "0.60"}),
        # The authors' 390,597 includes a dense layer of 16,768 that their network never calls.
        ("norb_cnn", (2, 64, 64), 5, {}, 390_597 - 16_768, {"gmu1_degree2_norb_cnn": "-0.02"}),
        ("resnet50", (3, 224, 224), 1000, {}, 25_557_032, {"gmu_resnet50": "0.07"}),
    ],
)
def test_parameter_counts_are_the_papers(baseline, shape, classes, options, count, percent_more):
    assert parameters(baseline, shape, classes, **options) == count
    for name, percent in percent_more.items():
        change = 100 * (parameters(name, shape, classes, **options) / count - 1)
        assert f"{change:.{len(percent.partition('.')[2])}f}" == percent


@pytest.mark.parametrize(("names", "shape"), FAMILIES)
def test_a_family_differs_only_in_its_first_block(names, shape):
    with torch.device("meta"):
        layers = [list(build(name, shape, 10).children()) for name in names]
    assert len({repr(each[3:]) for each in layers}) == 1
    assert len({repr(each[0]) for each in layers}) == len(names)


@pytest.mark.parametrize("name", ["cnn", "gmu_cnn", "normalized_cnn", "gmu3_vgg16"])
@pytest.mark.parametrize("shape", [(1, 4, 4), (3, 17, 50), (4, 70, 33)])
def test_any_image_size_and_channel_count_fits(name, shape):
    assert build(name, shape, 7, width=2)(torch.rand(2, *shape)).shape == (2, 7)


@pytest.mark.parametrize(("printed", "side"), [(False, 40), (True, 44)])
def test_the_smallest_norb_crop_fits_and_a_smaller_one_is_refused(printed, side):
    assert build("norb_cnn", (2, side, side), 5, width=2, printed=printed)(torch.rand(2, 2, side, side)).shape == (2, 5)
    with pytest.raises(GmulabError, match=f"at least {side}"):
        build("norb_cnn", (2, side - 1, side), 5, printed=printed)


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [((784,), {}, "takes images"), ((1, 8, 8), {"unit": "gnu"}, '"gmu"'), ((1, 8, 8), {"pooling": "avg"}, "average")],
)
def test_impossible_networks_are_refused(shape, options, message):
    with pytest.raises(GmulabError, match=message):
        build("cnn", shape, 10, **options)


@pytest.mark.parametrize("order", [3, 8])
def test_the_authors_network_rescales_where_ours_has_batch_norm(order):
    torch.manual_seed(0)
    theirs = build(f"gmu{order}_vgg16_rescaled", (3, 32, 32), 10, width=4)
    torch.manual_seed(0)
    ours = build(f"gmu{order}_vgg16", (3, 32, 32), 10, width=4).state_dict()
    assert {key.partition(".")[0] for key in ours.keys() ^ theirs.state_dict().keys()} == {"1"}
    assert all(torch.equal(value, ours[key]) for key, value in theirs.state_dict().items())
    # The unit's outputs at the squared errors 0 and 1.
    assert theirs[1](torch.tensor([1, math.exp(-1)])).tolist() == pytest.approx([0.5, -0.5])
