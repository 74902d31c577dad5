"""Adapting batch norm, against torch's own statistics and a model whose right answers are known."""

import copy

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from torch import nn

from gmulab.errors import GmulabError
from gmulab.models import build
from gmulab.robustness import adapt, evaluate
from gmulab.robustness.adapting import set_apart
from gmulab.robustness.intervals import mean_interval
from tests.robustness.samples import checked, save_images, save_program

RNG = np.random.default_rng(0)
CLASSES = np.arange(160) % 2
# One class is darker than the other. All are brighter than the model below expects.
BRIGHT = (RNG.integers(20, size=(160, 8, 8, 3)) + 150 + 60 * CLASSES[:, None, None, None]).astype(np.uint8)


def threshold():
    """It calls an image class 1 if it is brighter than the stored mean, which starts at 0.3."""
    norm = nn.BatchNorm2d(3)
    norm.running_mean.fill_(0.3)
    head = nn.Linear(3, 2, bias=False)
    head.weight.data = torch.tensor([[-1.0] * 3, [1.0] * 3])
    return nn.Sequential(norm, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head).eval()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_images(tmp_path_factory.mktemp("bright"), BRIGHT, CLASSES)


@pytest.fixture
def program(tmp_path):
    shapes = [{0: torch.export.Dim("batch")}]
    return save_program(tmp_path / "model.pt2", threshold(), (torch.rand(2, 3, 8, 8),), dynamic_shapes=shapes)


@pytest.mark.parametrize("name", ["cnn", "gmu_cnn"])
def test_at_full_strength_the_statistics_are_those_of_torch_and_the_model_is_untouched(name):
    model = build(name, (3, 8, 8), 2, width=4)
    before = copy.deepcopy(model.state_dict())
    adapted = adapt(model, BRIGHT[:60], strength=1)
    oracle = copy.deepcopy(model).eval()
    norms = [module for module in oracle.modules() if isinstance(module, nn.BatchNorm2d)]
    for norm in norms:
        norm.train().momentum = 1.0
    oracle(torch.from_numpy(BRIGHT[:60]).permute(0, 3, 1, 2) / 255)
    ours = [module for module in adapted.modules() if isinstance(module, nn.BatchNorm2d)]
    for mine, theirs in zip(ours, norms, strict=True):
        torch.testing.assert_close(mine.running_mean, theirs.running_mean, atol=1e-3, rtol=1e-3)
        # torch stores the sample variance.
        torch.testing.assert_close(mine.running_var, theirs.running_var, atol=1e-5, rtol=0.02)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert model.training and not adapted.training


def test_early_layers_move_furthest_and_a_tensor_is_taken_as_it_is():
    model = nn.Sequential(*(nn.BatchNorm2d(1) for _ in range(3)))
    for norm in model:
        norm.bias.data.fill_(6)
    adapted = adapt(model, torch.full((16, 1, 2, 2), 6.0))
    assert [norm.running_mean.item() for norm in adapted] == pytest.approx([4, 2, 0])


def test_adapting_repairs_a_model_whose_images_have_shifted():
    def accuracy(model):
        return evaluate(model, BRIGHT[80:], CLASSES[80:], suite="cifar", corruptions=[]).accuracy[0]

    assert (accuracy(threshold()), accuracy(adapt(threshold(), BRIGHT[:80], strength=1))) == (0.5, 1)


@pytest.mark.parametrize(
    ("model", "images", "options", "message"),
    [
        (nn.Sequential(nn.Flatten(), nn.LayerNorm(192)), BRIGHT, {}, "no batch norm"),
        (build("tabular_resnet", (4,), 2, width=4), torch.rand(20, 4), {}, "cannot adapt"),
        (threshold(), BRIGHT[:5], {}, "at least 16 images"),
        (threshold(), BRIGHT, {"strength": 2}, "at most 1"),
        (threshold(), torch.full((16, 3, 8, 8), torch.nan), {}, "not finite"),
    ],
)
def test_what_cannot_be_adapted_is_refused(model, images, options, message):
    with pytest.raises(GmulabError, match=message):
        adapt(model, images, **options)


def test_the_command_scores_before_and_after_and_saves_a_model_that_it_can_open(program, folder, tmp_path, capsys):
    options = {"normalize": "0..1", "corruption": ["pixelate"], "severity": [1, 2]}
    _, record = checked(program, folder, tmp_path / "first", strength=1, save=True, **options)
    scores = pd.read_csv(tmp_path / "first/robustness.csv")
    assert (scores.accuracy < 0.6).all() and (scores.accuracy_adapted == 1).all()
    assert (scores.low < scores.accuracy).all() and (scores.accuracy < scores.high).all()
    assert record["notes"][0].startswith("120 images") and "adapts to 40 other images" in " ".join(record["notes"])
    assert f"{100 * (1 - scores.accuracy[0]):+.1f} points" in capsys.readouterr().out
    assert "<th>Adapted</th>" in (tmp_path / "first/index.html").read_text()
    assert checked(tmp_path / "first/adapted.pt2", folder, tmp_path / "second", **options)[0] == [1, 1, 1]
    with pytest.raises(GmulabError, match="never replaced"):
        checked(program, folder, tmp_path / "first", save=True, **options)


def test_the_command_refuses_onnx_and_too_few_images(averager, numbered, program, tmp_path):
    with pytest.raises(GmulabError, match="cannot change an ONNX file"):
        checked(averager(), numbered, tmp_path / "out", adapt=True, normalize="0..1")
    few = save_images(tmp_path / "few", BRIGHT[:40], CLASSES[:40])
    with pytest.raises(GmulabError, match="Add images"):
        checked(program, few, tmp_path / "out", adapt=True, normalize="0..1")


@pytest.mark.parametrize(("files", "limit", "count"), [(100, None, 25), (100, 30, 70), (100, 500, 25), (9000, 50, 128)])
def test_no_image_is_both_adapted_to_and_scored(files, limit, count):
    names = list(map(str, range(files)))
    apart, others = set_apart(names, limit, 0)
    assert len(apart) == count and sorted(apart + others) == sorted(names)


def test_the_interval_of_a_mean_is_students_and_never_has_no_width():
    values = RNG.random(50) - 0.4
    assert mean_interval(values, -1) == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    low, high = mean_interval(np.zeros(20), -1)
    assert low < -0.05 and high > 0.05


def test_a_fixed_batch_is_not_filled_with_one_image(folder, tmp_path):
    fixed = save_program(tmp_path / "fixed.pt2", threshold(), (torch.rand(400, 3, 8, 8),))
    checked(fixed, folder, tmp_path / "out", strength=1, normalize="0..1", corruption=["pixelate"])
    assert (pd.read_csv(tmp_path / "out/robustness.csv").accuracy_adapted == 1).all()


def test_a_model_that_adapting_makes_worse_is_not_saved(program, tmp_path):
    # All of these are of one class, so centring them sends half to the other.
    images = BRIGHT - (60 * CLASSES[:, None, None, None]).astype(np.uint8)
    one_class = save_images(tmp_path / "one", images, [1] * len(images))
    with pytest.raises(GmulabError, match="made the model worse"):
        checked(program, one_class, tmp_path / "out", strength=1, save=True, normalize="0..1", corruption=["pixelate"])
    assert sorted(file.suffix for file in (tmp_path / "out").glob("[!.]*")) == [".csv", ".html", ".json"]
