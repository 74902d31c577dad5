"""A wrong function or option is found while planning."""

import re
import subprocess
import sys

import pytest

from gmulab.engine.calls import call, hook
from gmulab.errors import GmulabError
from gmulab.models.catalogue import declare, shipped
from gmulab.models.roles import contests, label, role, selection
from gmulab.studies.runs import network

ADAPT = "gmulab.training.adapt:evaluate_adapted"
ADAPTING = {"selection": "last_epoch", "momentum": 0.9, "batch_size": 2}


def test_planning_imports_neither_torch_nor_pandas():
    script = (
        "import sys; from gmulab.config.load import load_config; from gmulab.studies.plan import Plan; "
        "Plan(load_config({'scale': 'smoke'})).schedule; print(*{'torch', 'pandas', 'numpy'} & sys.modules.keys())"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


def test_a_function_and_its_name_give_the_same_call():
    from gmulab.training.adapt import evaluate_adapted

    assert call(evaluate_adapted, **ADAPTING) == call(ADAPT, **ADAPTING) == {"function": ADAPT, "options": ADAPTING}


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (lambda: call("gmulab.absent:anything"), 'there is no module "gmulab.absent"'),
        (lambda: call(ADAPT.replace("apted", "opted")), '"evaluate_adopted" (did you mean "evaluate_adapted"?)'),
        (lambda: call(ADAPT, **ADAPTING, batch=2), 'no option "batch" (did you mean "batch_size"?)'),
        (lambda: call(ADAPT, selection="last_epoch", momentum=1), 'needs the option "batch_size"'),
        (lambda: call(lambda context: None), "must have the form module:name"),
        (lambda: hook("gmulab.training.noise:add_noise", deviation=1, contrst=1), 'did you mean "contrast"'),
        (lambda: network("gmu_cnn", oder=2), 'the model "gmu_cnn": gmulab.nn.conv:GMUConv2d has no option "oder" (did'),
        (lambda: network("cnn", order=2), 'no option "order"'),
        (lambda: network("normalized_cnn", order=2), 'no option "order"'),
        (lambda: network("cnn", unit="gnu"), 'unknown layer "gnu" (did you mean "gmu"?)'),
        (lambda: network("mlp", widht=2), 'did you mean "width"'),
    ],
)
def test_a_mistake_is_named(plan, message):
    with pytest.raises(GmulabError, match=re.escape(message)):
        plan()


def test_every_entry_of_the_catalogue_is_accepted_at_any_width():
    widths = {name: network(name, 8)["options"].get("width") for name in shipped().models}
    assert {name for name, width in widths.items() if width != 8} == {
        *(name for name in widths if re.search("resnet(18|50)", name) and name != "mcr2_resnet18"),
        *("linear", "gmu_layer", "single_gmu", "power_gmu"),
    }


def test_the_catalogue_and_not_the_name_gives_a_model_its_role():
    entry = shipped().models["mlp"].model_dump()
    own = {"gmu_free": {"label": "No GMU"}, "subspaces": {"role": "gmu"}, "new": {"role": "candidate"}}
    declare({}, {name: entry | changes for name, changes in own.items()})
    assert (role("gmu_free"), label("gmu_free"), selection("gmu_free")) == ("baseline", "No GMU", "last_epoch")
    assert selection("subspaces") == "lowest_loss"
    pairs = contests(["xgboost", "gmu_free", "subspaces", "new"])
    assert {b for a, b in pairs if a == "new"} == {"xgboost", "gmu_free", "subspaces"}
    assert {b for a, b in pairs if a == "subspaces"} == {"xgboost", "gmu_free"}
    assert len(pairs) == 5
