"""A wrong function or option is found while planning."""

import re
import sys

import pytest

from gmulab.engine.calls import call, deferred_imports, hook
from gmulab.errors import GmulabError
from gmulab.models.catalogue import catalog
from gmulab.models.roles import contests, label, role, selection
from gmulab.studies.runs import network

with deferred_imports():
    from gmulab.absent import anything

    from gmulab.seeds import derive_seed
    from gmulab.training.adapt import evaluate_adapted, evaluate_adopted
    from gmulab.training.augment import augment

ADAPTING = {"selection": "last_epoch", "momentum": 0.9, "batch_size": 2}


def test_a_deferred_function_is_imported_when_it_is_called():
    assert "gmulab.absent" not in sys.modules
    assert derive_seed("a") == sys.modules["gmulab.seeds"].derive_seed("a")
    planned = call(evaluate_adapted, **ADAPTING)
    assert planned == {"function": "gmulab.training.adapt:evaluate_adapted", "options": ADAPTING}


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (lambda: call(anything), 'there is no module "gmulab.absent"'),
        (lambda: call(evaluate_adopted), 'no function "evaluate_adopted" (did you mean "evaluate_adapted"?)'),
        (lambda: call(evaluate_adapted, **ADAPTING, batch=2), 'no option "batch" (did you mean "batch_size"?)'),
        (lambda: call(evaluate_adapted, selection="last_epoch", momentum=1), 'needs the option "batch_size"'),
        (lambda: call(lambda context: None), "does not name a function of gmulab"),
        (lambda: hook(augment, crop=1, rotation=0, shift=0, probabilty=1), 'did you mean "probability"'),
        (lambda: network("gmu_cnn", oder=2), 'the model "gmu_cnn": gmulab.models.cnn:cnn has no option "oder" (did'),
        (lambda: network("cnn", order=2), 'no option "order"'),
        (lambda: network("normalized_cnn", order=2), 'no option "order"'),
        (lambda: network("gmu_mlp", sigam=2), 'did you mean "sigma"'),
    ],
)
def test_a_mistake_is_named(plan, message):
    with pytest.raises(GmulabError, match=re.escape(message)):
        plan()


def test_every_entry_of_the_catalogue_is_accepted_at_any_width():
    widths = {name: network(name, 8)["options"].get("width") for name in catalog()}
    assert (widths["cnn"], widths["gmu_s"], widths["resnet18"], widths["linear"]) == (8, 8, None, None)


def test_the_catalogue_and_not_the_name_gives_a_model_its_role(monkeypatch):
    entry = catalog()["mlp"]
    monkeypatch.setitem(catalog(), "gmu_free", entry | {"label": "No GMU"})
    monkeypatch.setitem(catalog(), "subspaces", entry | {"role": "gmu"})
    monkeypatch.setitem(catalog(), "new", entry | {"role": "candidate"})
    assert (role("gmu_free"), label("gmu_free"), selection("gmu_free")) == ("baseline", "No GMU", "last_epoch")
    assert selection("subspaces") == "lowest_loss"
    pairs = contests(["xgboost", "gmu_free", "subspaces", "new"])
    assert {b for a, b in pairs if a == "new"} == {"xgboost", "gmu_free", "subspaces"}
    assert {b for a, b in pairs if a == "subspaces"} == {"xgboost", "gmu_free"}
    assert len(pairs) == 5
