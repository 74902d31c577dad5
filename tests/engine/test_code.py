"""What counts as a change to the code, in both directions."""

import ast
import json
import sys

import pytest

from gmulab.config.load import load_config
from gmulab.engine.code import code_in
from gmulab.errors import GmulabError
from gmulab.models.catalogue import shipped, specification
from gmulab.references import resolve
from gmulab.studies.plan import Plan
from tests.engine.conftest import Package
from tests.running import tasks

MAIN = '''
from importlib import import_module
from typing import TYPE_CHECKING
from torchmetrics import MeanSquaredError
import PACKAGE.deep.inner
from .helpers import twice as double

if TYPE_CHECKING:
    from PACKAGE.types import Number

def task(x):
    """Words."""
    from PACKAGE import late
    if x > 3:
        raise ValueError(f"too large: {x}")
    loss = MeanSquaredError(squared=True)
    return double(x), loss, "PACKAGE.named:by_text", import_module("PACKAGE.dynamic"), f"result {x}"
'''
OTHERS = ("deep/__init__", "deep/inner", "deep/sibling", "late", "named", "dynamic", "types", "other", "__init__")


@pytest.fixture(params=["gmulab", "mine"])
def code(request, tmp_path, monkeypatch):
    """A small package, which is either gmulab or a user's, with a method that gives the digest of its task."""
    if request.param == "gmulab":
        package = request.getfixturevalue("package")
    else:
        monkeypatch.syspath_prepend(tmp_path)
        package = Package(tmp_path / "mine")
    modules = {"main": MAIN.replace("PACKAGE", request.param), "helpers": "def twice(x): return 2 * x"}
    package.write(**modules, **dict.fromkeys(OTHERS, "value = 1"))
    package.digest = lambda: code_in(json.dumps({"function": f"{request.param}.main:task"})).digest
    yield package
    package.write()


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        ("main", '"""Words."""', '"""Other words."""  # and a comment'),
        ("main", "def task(x)", "def task(\n  x,\n)"),
        ("main", 'f"too large: {x}"', '"it is " "over three"'),
        ("other", "1", "2"),
        ("types", "1", "2"),
        ("deep/sibling", "1", "2"),
    ],
)
def test_an_edit_that_cannot_change_the_result_costs_nothing(code, module, old, new):
    before = code.digest()
    code.edit(module, old, new)
    assert code.digest() == before


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        ("main", "squared=True", "squared=False"),
        ("main", "x > 3", "x >= 3"),
        ("main", "x > 3", "x > 3.0"),
        ("main", "raise ValueError", "raise KeyError"),
        ("main", 'f"result {x}"', 'f"score {x}"'),
        ("main", "def task", "import torch\ntorch.backends.cudnn.allow_tf32 = False\ndef task"),
        ("helpers", "2 * x", "x * 2"),
        *((name, "1", "2") for name in ("__init__", "deep/__init__", "deep/inner", "late", "named", "dynamic")),
    ],
)
def test_an_edit_that_may_change_the_result_is_noticed(code, module, old, new):
    before = code.digest()
    code.edit(module, old, new)
    assert code.digest() != before


def test_what_a_package_imports_counts_for_its_modules_and_what_it_puts_off_for_its_importers(code):
    code.write(**{"deep/__init__": "from . import sibling\nif TYPE_CHECKING:\n  from . import lazy", "deep/lazy": ""})
    before = code.digest()
    code.write(**{"deep/lazy": "value = 1"})
    assert code.digest() == before
    code.edit("deep/sibling", "1", "2")
    assert code.digest() != before
    code.write(late="from .deep import value")
    before = code.digest()
    code.edit("deep/lazy", "1", "2")
    assert code.digest() != before


def test_a_digest_is_the_same_under_every_python_version(code):
    assert code.digest() in {"ba48b4fc5aa2", "50412e93812c"}


@pytest.mark.parametrize("folder", ["project", "site-packages"])
def test_a_users_module_brings_their_other_files_and_no_library(tmp_path, monkeypatch, folder):
    files = Package(tmp_path / folder)
    files.write(stem="import json, numpy, yaml, stem_parts, torch.nn", stem_parts="import gmulab.seeds", unused="")
    (files.folder / "stem-1.dist-info").mkdir()
    (files.folder / "stem-1.dist-info/METADATA").write_text("Name: stem\nVersion: 1\n")
    (files.folder / "stem-1.dist-info/top_level.txt").write_text("stem\nstem_parts\n")
    monkeypatch.syspath_prepend(files.folder)
    assert set(code_in('["stem:Layer", "torch.nn:Conv2d"]').modules) == {"stem", "stem_parts", "gmulab", "gmulab.seeds"}
    assert "stem" not in sys.modules
    files.write()


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A user's project, with the package `parts` and the folder `lib`."""
    monkeypatch.syspath_prepend(tmp_path)
    made = Package(tmp_path)
    made.write(**{"parts/__init__": "__all__ = ['inner']", "parts/inner": "", "helper": "", "lib/hidden": ""})
    yield made
    made.write()


@pytest.mark.parametrize(
    ("text", "imported"),
    [
        ("from parts import *", "parts.inner"),
        ("importlib.import_module('.inner', 'parts')", "parts.inner"),
        ("importlib.import_module('.inner', package='parts')", "parts.inner"),
        ("try:\n  from .helper import K\nexcept ImportError:\n  from helper import K", "helper"),
        ("import sys, helper; sys.path.append('.')\ntry:\n  import absent\nexcept ImportError:\n  pass", "helper"),
        ("import sys, helper; sys.path.append('.')\nif __name__ == '__main__':\n  import absent", "helper"),
        ("import sys, helper; print(sys.path)\ndef plot(): import absent", "helper"),
        ("import __main__, helper", "helper"),
        ("import sys; sys.path.append('.'); import helper; text = 'not:module'", "helper"),
        ("try:\n  import absent\nexcept ImportError:\n  import lib.hidden", "lib.hidden"),
    ],
)
def test_the_other_ways_of_importing_are_followed(files, text, imported):
    files.write(stem=text)
    assert imported in code_in('["stem:Layer"]').modules


@pytest.mark.parametrize(
    "text",
    [
        "sys.path.append('lib'); import hidden",
        "def f(): sys.path.insert(0, 'lib'); import hidden",
        "import paths, hidden",
    ],
)
def test_a_file_that_only_a_change_to_the_path_finds_is_refused_until_it_is_on_the_path(files, monkeypatch, text):
    files.write(stem=f"import sys\n{text}", paths="import sys; sys.path += ['lib']")
    with pytest.raises(GmulabError, match=r'changes sys\.path, and "hidden" cannot be found'):
        code_in('["stem:Layer"]')
    monkeypatch.syspath_prepend(files.folder / "lib")
    files.write()
    assert "hidden" in code_in('["stem:Layer"]').modules


def folders():
    return {task.folder("smoke"): task for task in tasks(Plan(load_config({"scale": "smoke"})), "train")}


def test_rewording_every_error_retrains_nothing(copied):
    before, reworded = folders(), {}
    for file in (
        file for part in ("nn", "models", "training", "data") for file in (copied.folder / part).rglob("*.py")
    ):
        tree = ast.parse(file.read_text())
        for error in (node for node in ast.walk(tree) if isinstance(node, ast.Raise)):
            for text in ast.walk(error):
                if isinstance(text, ast.Constant) and isinstance(text.value, str) and " " in text.value:
                    text.value += " (reworded)"
                    reworded[str(file.relative_to(copied.folder).with_suffix(""))] = tree
    assert len(reworded) > 25
    copied.write(**{name: ast.unparse(tree) for name, tree in reworded.items()})
    assert folders().keys() == before.keys()


@pytest.mark.parametrize(
    ("module", "name"), [("conv", "GMUConv2d"), ("control", "NormalizedConv2d"), ("gain", "GainControlConv2d")]
)
def test_an_edit_to_a_layer_retrains_only_the_networks_that_hold_it(copied, module, name):
    def holds_it(model):
        network = resolve(model["builder"])((3, 64, 64), 2, **model["options"])
        return name in {type(layer).__name__ for layer in network.modules()}

    before = folders()
    copied.edit(f"nn/{module}", "    def forward", "    edited = True\n\n    def forward")
    stale = {before[folder] for folder in before.keys() - folders().keys()}
    images = [run for run in before.values() if run.name.study == "images"]
    assert stale == {run for run in images if holds_it(run.params["model"])} != set()


def test_no_baseline_imports_a_layer_of_ours():
    # The μ-RBF network is made of GMUs of order 0.
    baselines = [name for name, model in shipped().models.items() if model.role == "baseline" and name != "mu_rbf"]
    text = json.dumps(["gmulab.training.train:train", *map(specification, baselines)])
    assert [name for name in code_in(text).modules if name.startswith("gmulab.nn")] == []


def test_no_run_depends_on_planning_drawing_or_the_catalogue():
    plan = Plan(load_config({"scale": "smoke"}))
    modules = {name for task in plan.schedule.tasks.values() for name in task.code.modules}
    unwanted = ("gmulab.engine", "gmulab.config", "gmulab.report", "gmulab.verdicts", "gmulab.models.catalogue")
    assert [name for name in modules if name.startswith(unwanted) or name.endswith(".study")] == []
