"""What counts as a change to the code, in both directions."""

import ast
import json
from pkgutil import resolve_name

import pytest

from gmulab.config.load import load_config
from gmulab.engine.code import code_in
from gmulab.studies.plan import Plan
from tests.running import tasks

MAIN = '''
from dataclasses import dataclass
from typing import ClassVar
import warnings
from pydantic import BaseModel
from torch.nn.functional import relu
import gmulab.deep.inner
from gmulab import helpers
from gmulab.registry import Registry
from .helpers import twice as double

LIMIT: int = 3
TABLE = {"a": 1}
UNITS = Registry("unit", {"plain": helpers.plain, "fancy": helpers.fancy, "usual": helpers.usual})

@dataclass
class Point:
    x: float = 0

class Options(BaseModel):
    rate: float = 1

class Layer(helpers.Base):
    size: int
    def forward(self, x): return relu(x)
    def extra_repr(self): return "a layer"

def task(x: int, unit="usual") -> int:
    """Words."""
    from gmulab.late import imported
    hint = "be smaller" if x else f"be {x}"
    if x > LIMIT:
        raise ValueError(f"too large: {hint}")
    assert x, "x is zero"
    warnings.warn("careful")
    print("working on", x)
    print("a result", file=x)
    name = "kept"
    made = Layer(), Point(), Options(), UNITS[unit], TABLE, name
    return double(imported(gmulab.deep.inner.value)), made, "gmulab.named:by_text"

def unused(): return 1
'''
HELPERS = """
import torch
def twice(x): return 2 * x
def thrice(x): return 3 * x
def plain(): return 1
def fancy(): return 2
def usual(): return 3
class Base:
    def reset(self): return 0
"""


@pytest.fixture
def digest(package):
    others = {"deep/__init__": "", "deep/inner": "value = 1", "late": "def imported(x): return x", "other": "y = 1"}
    package.write(main=MAIN, helpers=HELPERS, registry="class Registry: pass", named="def by_text(): pass", **others)
    return lambda: code_in(json.dumps(["gmulab.main:task", {"unit": "plain"}])).digest


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        ("main", '"""Words."""', '"""Other words."""  # and a comment'),
        ("main", "x: int, unit", "x: 'float | None',\n unit"),
        ("main", "-> int", ""),
        ("main", "LIMIT: int", "LIMIT"),
        ("main", "x: float = 0", "x: int = 0"),
        ("main", "    size: int\n", ""),
        ("main", 'f"too large: {hint}"', 'f"{x} is over {LIMIT}. " + helpers.thrice(hint)'),
        ("main", '"be smaller" if x else f"be {x}"', '"shrink" if x else "grow"'),
        ("main", '"x is zero"', '"no x"'),
        ("main", '"careful"', '"beware", stacklevel=2'),
        ("main", '"working on"', '"busy with"'),
        ("main", '"a layer"', '"our layer"'),
        ("main", "def unused(): return 1", "def unused(): return 2\nSPARE = 2\nimport os\nclass New: pass"),
        ("main", "def unused", "if __name__ == '__main__': print(1)\ndef unused"),
        ("main", '"fancy": helpers.fancy', '"fancy": helpers.thrice, "new": 5'),
        ("helpers", "3 * x", "4 * x"),
        ("helpers", "return 2\n", "return 20\n"),
        ("other", "y = 1", "import torch\ntorch.set_default_dtype(torch.float64)"),
    ],
)
def test_an_edit_that_cannot_change_the_result_costs_nothing(digest, package, module, old, new):
    before = digest()
    package.edit(module, old, new)
    assert digest() == before


@pytest.mark.parametrize(
    ("module", "old", "new"),
    [
        ("main", "= 3", "= 3.0"),
        ("main", "x > LIMIT", "x >= LIMIT"),
        ("main", "raise ValueError", "raise KeyError"),
        ("main", "assert x,", "assert x + 1,"),
        ("main", '"kept"', '"changed"'),
        ("main", '"a result"', '"another result"'),
        ("main", 'print("working on", x)', 'print("working on", x.pop())'),
        ("main", "import relu", "import gelu as relu"),
        ("main", "twice as double", "thrice as double"),
        ("main", "x: float = 0", "x: ClassVar[float] = 0"),
        ("main", "x: float = 0", "x = 0"),
        ("main", "rate: float", "rate: int"),
        ("main", "    size: int\n", "    def train(self, mode): pass\n"),
        ("main", 'unit="usual"', 'unit="fancy"'),
        ("main", '"plain": helpers.plain', '"plain": helpers.fancy'),
        ("main", "def unused", 'TABLE["a"] = 2\ndef unused'),
        ("main", "def unused", "TABLE.update(a=2)\ndef unused"),
        ("main", "def unused", "LIMIT += 1\ndef unused"),
        ("main", "def unused", "if True:\n  LIMIT = 9\ndef unused"),
        ("main", "def unused", "Layer.forward = None\ndef unused"),
        ("main", "def unused", "helpers.twice = abs\ndef unused"),
        ("main", "def unused", "@helpers.thrice\ndef unused"),
        ("main", "def unused", "def relu(x): return x\ndef unused"),
        ("helpers", "2 * x", "x * 2"),
        ("helpers", "return 0", "return 1"),
        ("helpers", "return 1\n", "return 10\n"),
        ("helpers", "return 3\n", "return 30\n"),
        ("helpers", "import torch", "import torch\ntorch.backends.cudnn.allow_tf32 = False"),
        ("helpers", "import torch", "import torch\n_ = torch.manual_seed(1)"),
        ("__init__", "", "import torch\ntorch.set_default_dtype(torch.float64)"),
        ("deep/inner", "1", "2"),
        ("late", "return x", "return -x"),
        ("named", "pass", "return 1"),
    ],
)
def test_an_edit_that_may_change_the_result_is_noticed(digest, package, module, old, new):
    before = digest()
    package.edit(module, old, new)
    assert digest() != before


@pytest.mark.parametrize(
    "task",
    [
        "from gmulab import helpers\ndef task(name): return getattr(helpers, name)",
        "from gmulab.helpers import *\ndef task(): return thrice(1)",
        "from gmulab.helpers import thrice\ndef task(name): return globals()[name]",
        "from gmulab.helpers import thrice as task",
        "from gmulab import helpers\nR = Registry('', {'a': 1, 'b': helpers.thrice})\ndef task(n): return R[n.lower()]",
    ],
)
def test_what_cannot_be_told_apart_all_counts(package, task):
    package.write(main=task, helpers=HELPERS)
    before = code_in('"gmulab.main:task"').digest
    package.edit("helpers", "3 * x", "4 * x")
    assert code_in('"gmulab.main:task"').digest != before


def test_a_digest_is_the_same_under_every_python_version(digest):
    assert digest() == "024ab5ab2174"


def folders(rule="train"):
    return {task.folder("smoke"): task for task in tasks(Plan(load_config({"scale": "smoke"})), rule)}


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


def halved(copied, module, name):
    """The smoke scale's runs, and those that halving the output of the class or function `name` makes stale."""
    before, tree = folders(), ast.parse((copied.folder / f"{module}.py").read_text())
    definition = next(node for node in tree.body if getattr(node, "name", "") == name)
    function = next((node for node in definition.body if getattr(node, "name", "") == "forward"), definition)
    result = function.body[-1]
    result.value = ast.BinOp(result.value, ast.Div(), ast.Constant(2))
    copied.write(**{module: ast.unparse(tree)})
    return set(before.values()), {before[folder] for folder in before.keys() - folders().keys()}


@pytest.mark.parametrize(("module", "name"), [("nn/conv", "GMUConv2d"), ("nn/control", "NormalizedConv2d")])
def test_an_edit_to_a_layer_retrains_only_the_networks_that_hold_it(copied, module, name):
    def holds_it(model):
        network = resolve_name(model["builder"])((3, 64, 64), 2, **model["options"])
        return name in {type(layer).__name__ for layer in network.modules()}

    runs, stale = halved(copied, module, name)
    assert stale == {run for run in runs if run.name.study == "images" and holds_it(run.params["model"])} != set()


def test_an_edit_to_one_synthetic_task_retrains_only_on_that_task(copied):
    before = folders()
    copied.edit("data/synthetic/gaussians", "    def sample", "    extra = 1\n\n    def sample")
    stale = {before[folder].inputs["data"].params["task"] for folder in before.keys() - folders().keys()}
    assert stale == {"gaussian"}
