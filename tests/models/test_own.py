"""A user's own layers and models: where they can be named, and what is said of a wrong one."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from gmulab.config.load import load_config
from gmulab.engine.calls import call
from gmulab.engine.paths import workflow_root
from gmulab.engine.task import Name, Task
from gmulab.errors import GmulabError
from gmulab.models import build
from gmulab.studies import runs
from gmulab.studies.plan import Plan
from gmulab.studies.study import Catalog
from gmulab.studies.trials import try_out_users_networks
from gmulab.training.settings import Training
from tests.engine.conftest import forget_the_source
from tests.running import carry_out, tasks

MINE = """
import torch
from torch import nn

class Plain(nn.Module):
    def __init__(self, i, o, k, padding=0):
        super().__init__()
        self.inner = nn.Conv2d(i, o, k, padding=padding)
    def forward(self, x): return self.inner(x)

class Any(nn.Conv2d): pass
class NoArguments(nn.Module):
    def __init__(self): super().__init__()
class Shrinks(nn.Conv2d):
    def forward(self, x): return super().forward(x)[..., 1:]
class Pair(nn.Conv2d):
    def forward(self, x): return super().forward(x), x
class Colour(nn.Conv2d):
    def forward(self, x): return super().forward(x[:, [2]])
class Infinite(nn.Conv2d):
    def forward(self, x): return super().forward(x) / 0

class InPlace(nn.Conv2d):
    def forward(self, x): return super().forward(x).exp().add_(1)

class Views(nn.Conv2d):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.tied, self.five = self.weight, nn.Parameter(torch.ones(1, 1, 1, 1, 1))
    def forward(self, x):
        y = super().forward(x) * self.weight.view(-1).std() * self.five.sum()
        return y / y.view(len(y), -1).std(1).view(-1, 1, 1, 1)

class Flattens(nn.Module):
    def __init__(self, shape, classes):
        super().__init__()
        self.conv, self.norm, self.head = nn.Conv2d(shape[0], 2, 1), nn.BatchNorm2d(2), nn.LazyLinear(classes)
        self(torch.zeros(2, *shape))
    def forward(self, x): return self.head(self.norm(self.conv(x)).view(len(x), -1))

class OnlyTrains(nn.Conv2d):
    def forward(self, x): return super().forward(x) * (1 if self.training else torch.nan)
class NoStride(nn.Conv2d):
    def __init__(self, i, o, k, padding=0, **ignored): super().__init__(i, o, k, padding=padding)

class Forgets(nn.Conv2d):
    def __init__(self, *sizes, persistent=False, **window):
        super().__init__(*sizes, **window)
        self.register_buffer("mask", torch.randn(self.weight.shape), persistent)
    def forward(self, x): return self._conv_forward(x, self.weight * self.mask, self.bias)
class Noisy(nn.Conv2d):
    def forward(self, x): return super().forward(x) + torch.randn(1) * x + __import__("random").random() * x
class Projects(nn.Linear):
    def __init__(self, shape, classes):
        super().__init__(8, classes)
        self.projection = torch.randn(shape[0], 8)
    def forward(self, x): return super().forward(x @ self.projection)

def padded(context): pass
def box(*sizes, width=0.5, **window):
    layer = nn.Conv2d(*sizes, **window).requires_grad_(False)
    layer.weight.fill_(width)
    return layer
def stacked(*sizes, **window): return nn.Sequential(nn.Identity(), nn.Conv2d(*sizes, **window))

def lazy(shape, classes):
    return nn.Sequential(nn.Flatten(), nn.LazyLinear(4), nn.LazyBatchNorm1d(), nn.Linear(4, classes))
def ten_classes(shape, classes): return net(shape, 10)
def cifar_only(shape, classes): return net((3, 32, 32), classes)
def net(shape, classes): return nn.Sequential(nn.Flatten(), nn.Linear(torch.Size(shape).numel(), classes))
def one_output(shape, classes): return nn.Sequential(nn.Flatten(), nn.Linear(shape[0], 1))
def no_classes(shape): pass
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    shutil.copytree(workflow_root() / "config", tmp_path / "config")
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "broken.py").write_text("import torch\nimport absent_library\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    forget_the_source()
    yield
    sys.modules.pop("mine", None)
    forget_the_source()


def plan(study, settings=None, **config):
    planned = Plan(
        load_config({"scale": "smoke", "seeds": 1, "only": [study], "studies": {study: settings or {}}, **config})
    )
    assert planned.schedule.tasks
    return planned


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        ("mien:Plain", 'there is no module "mien" (did you mean "mine"?)'),
        ("mine:Plane", 'has no class or function "Plane" (did you mean "Plain"?)'),
        ("mine.py:Plain", "must have the form module:name"),
        ("mine.Plain", "must have the form module:name"),
        ("broken:Plain", "No module named 'absent_library'"),
        ({"clas": "mine:Plain"}, 'did you mean "class"'),
        ({"class": "mine:Plain", "options": {"gain": 2}}, "unexpected keyword argument 'gain'"),
        ("mine:NoArguments", "a layer is called as nn.Conv2d is, but mine:NoArguments(1, 4, 3, padding=1) fails"),
        (
            "mine:Shrinks",
            "has the shape (4, 4, 28, 27), where nn.Conv2d(1, 4, 3, padding=1) gives the shape (4, 4, 28, 28)",
        ),
        ("mine:Pair", "has a tuple"),
        ("mine:Colour", "mine.py, line 19"),
        ("mine:InPlace", "one step of training fails, in float32. RuntimeError: one of the variables"),
        ("mine:Infinite", "gives NaN or infinity"),
        ("mine:OnlyTrains", "the network in evaluation mode gives NaN"),
        ("mine:Forgets", "random values that are not in its state_dict"),
    ],
)
def test_a_wrong_layer_is_named_before_any_job(layer, message):
    with pytest.raises(GmulabError, match=re.escape(message)):
        plan("leaderboard", layers={"ours": layer})
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("builder", "message"),
    [
        ("mine:one_output", "has the shape (4, 1), where a score for each class is the shape (4, 3)"),
        ("mine:ten_classes", "has the shape (4, 10), where"),
        ("mine:no_classes", "calling mine:no_classes((4,), 3) fails"),
        ("mine:Projects", "random values that are not in its state_dict"),
        ("mine:nett", 'did you mean "net"'),
        ("absent:net", 'there is no module "absent"'),
    ],
)
def test_a_wrong_model_is_named_before_any_job(builder, message):
    with pytest.raises(GmulabError, match=re.escape(message)):
        plan("tabular", {"models": ["ours"]}, models={"ours": {"builder": builder, "example": [5]}})


@pytest.mark.parametrize(
    ("builder", "experiment", "message"),
    [
        ("cifar_only", {}, "fails on inputs shaped (4, 1, 28, 28)"),
        ("ten_classes", {"dataset": "cifar100", "suite": "cifar"}, "a score for each class is the shape (4, 100)"),
    ],
)
def test_a_model_is_tried_on_the_shape_and_the_classes_of_its_dataset(builder, experiment, message):
    settings = {"arms": {"whole": {"model": "ours"}}, "experiments": {"mnist": experiment | {"corruptions": ["fog"]}}}
    with pytest.raises(GmulabError, match=re.escape(message)):
        plan("leaderboard", settings, models={"ours": {"builder": f"mine:{builder}", "example": [3, 32, 32]}})


@pytest.mark.parametrize(
    "layer",
    [
        {"class": "mine:Any", "options": {"dilation": 2, "padding": 2}},
        {"class": "mine:Forgets", "options": {"persistent": True}},
        "mine:Noisy",
        {"class": "gmulab.nn.conv:GMUConv2d", "options": {"order": 2}},
        "gmulab.nn.control:NormalizedConv2d",
        "gmulab.nn.gain:GainControlConv2d",
    ],
)
def test_an_unusual_layer_that_is_valid_passes_the_check(layer):
    plan("leaderboard", layers={"ours": layer})
    assert list(Path(".gmulab/trials").iterdir())


def test_an_error_names_the_entry_at_fault_among_those_of_one_class():
    layers = {name: {"class": "mine:Forgets", "options": {"persistent": name != "bad"}} for name in ("a", "bad", "z")}
    for study, settings in [("leaderboard", {}), ("vision", {"experiments": {"mnist": {"models": ["bad_cnn"]}}})]:
        with pytest.raises(GmulabError, match='the layer "bad"'):
            plan(study, settings, layers=layers)


def test_a_forgotten_tensor_is_noticed_through_a_deep_network():
    with pytest.raises(GmulabError, match="not in its state_dict"):
        plan("vision", {"experiments": {"mnist": {"models": ["ours_vgg16"]}}}, layers={"ours": "mine:Forgets"})


def test_an_arm_cannot_set_the_padding():
    with pytest.raises(GmulabError, match='sets "padding" itself'):
        plan("leaderboard", {"arms": {"wide": {"layer": "convolution", "options": {"padding": 2}}}})


def test_data_that_a_users_task_or_hook_has_changed_is_not_taken_for_the_dataset():
    def try_out(example, data, **hooks):
        builder = "mine:cifar_only" if example == [3, 32, 32] else "mine:net"
        config = load_config({"scale": "smoke", "models": {"ours": {"builder": builder, "example": example}}})
        run = runs.train(Name(), data, runs.network("ours"), Training(), 0, runs.Workload(1, 1, 1), hooks=hooks)
        try_out_users_networks({"study": [run]}, config)

    grey = Catalog(load_config().sources).dataset("toy_grey")
    try_out([3, 32, 32], Task("data", Name(), call("mine:padded"), {"data": grey}))
    try_out([1, 28, 28], grey, augment={"function": "mine:padded", "options": {"crop": 0.8}})
    with pytest.raises(GmulabError, match=re.escape("inputs shaped (4, 1, 28, 28)")):
        try_out([3, 32, 32], grey)


def test_a_layer_that_ignores_its_stride_is_refused_where_it_is_given_one():
    plan("leaderboard", layers={"ours": "mine:NoStride"})
    strided = {"experiments": {"mnist": {"layers": {"convolution": "vgg16_stride2"}}}}
    with pytest.raises(GmulabError, match=re.escape("stride=2, padding=1) gives the shape (4, 4, 14, 14)")):
        plan("leaderboard", strided, layers={"ours": "mine:NoStride"})


def test_a_resnet_leaves_the_weights_of_a_layer_that_a_function_returns():
    layers = {"box": {"class": "mine:box", "options": {"width": 0.25}}, "stacked": "mine:stacked"}
    plan("transfer", {"domains": {"svhn": {"models": ["resnet18", "box_resnet18", "stacked_resnet18"]}}}, layers=layers)
    assert build("box_resnet18", (3, 32, 32), 10).conv1.weight.unique().tolist() == [0.25]


@pytest.mark.parametrize(("name", "message"), [("gmu", "its own layer"), ("control", "another arm"), ("a b", "only")])
def test_a_name_that_is_taken_or_unfit_for_a_path_is_refused(name, message):
    with pytest.raises(GmulabError, match=message):
        plan("leaderboard", layers={name: "mine:Plain"})


ARM = {"arms": {"ours": {"layer": "ours"}}}


@pytest.mark.parametrize(
    ("study", "settings", "expected"),
    [
        ("robust_layer", ARM, "ours"),
        ("front_ends", ARM, "ours"),
        ("leaderboard", {"arms": {"whole": {"model": "picture"}}}, "whole"),
        ("vision", {"experiments": {"mnist": {"models": ["cnn", "ours_cnn", "ours_vgg16", "picture"]}}}, "picture"),
        ("vision_scale", {"experiments": {"mnist": {"models": ["cnn", "ours_cnn"]}}}, "ours_cnn"),
        ("transfer", {"domains": {"svhn": {"models": ["resnet18", "ours_resnet18"]}}}, "ours_resnet18"),
        ("tabular", {"models": ["tabular_resnet", "rows"]}, "rows"),
        ("sparse_linear", {"models": ["MLP", "rows"]}, "rows"),
    ],
)
def test_they_train_and_are_scored_in_the_studies(study, settings, expected):
    models = {
        "picture": {"builder": "mine:net", "example": [1, 28, 28], "label": r"$\bm{P}$"},
        "rows": {"builder": "mine:lazy", "example": [5], "label": r"$\bm{R}$"},
    }
    # matplotlib would fail on these labels if it read them as mathematics.
    planned = plan(study, settings, layers={"ours": {"class": "mine:Any", "label": r"$\bm{W}$"}}, models=models)
    carry_out(planned, *(step.name for step in planned.drawn))
    assert f",{expected},0," in Path(f"results/smoke/{study}/metrics.csv").read_text()
    assert any("mine" in run.code.modules for run in tasks(planned, "train"))


def test_code_that_takes_views_or_ties_weights_trains():
    experiments = {"mnist": {"dataset": "toy_colour", "suite": "cifar", "corruptions": ["fog"]}}
    arms = {"whole": {"model": "flat"}, **dict.fromkeys(["gmu", "control", "gain_control", "convolution_noise"])}
    own = {"layers": {"views": "mine:Views"}, "models": {"flat": {"builder": "mine:Flattens", "example": [3, 32, 32]}}}
    carry_out(plan("leaderboard", {"experiments": experiments, "arms": arms}, **own), "leaderboard")
    table = Path("figures/smoke/leaderboard.md").read_text()
    assert "| views |" in table and "| whole |" in table


def test_a_layer_need_not_take_arguments_that_it_is_not_given():
    load_config({"layers": {"ours": {"class": "mine:Plain", "relu": False}}})
    network = build("ours_cnn", (1, 28, 28), 10)
    assert [type(each).__name__ for each in network[:3]] == ["Plain", "BatchNorm2d", "Identity"]


def test_the_leaderboard_joins_the_report_only_with_a_layer_of_the_users():
    assert "leaderboard" not in Plan(load_config({"scale": "smoke"})).usual
    assert "leaderboard" in Plan(load_config({"scale": "smoke", "layers": {"ours": "mine:Any"}})).usual
