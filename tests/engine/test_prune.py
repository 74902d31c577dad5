"""`gmulab prune` keeps every result that a table, a figure or the record came from."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from gmulab.config.load import load_config
from gmulab.errors import GmulabError
from gmulab.storage import write_document
from gmulab.studies.plan import Plan
from tests.engine.results import CONFIG, METRICS, backdate, cut, folder, plan, stored
from tests.running import carry_out, gmulab

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.xdist_group("results")]


@pytest.mark.parametrize("table", ["smoke", "recorded", "from before sources were noted"])
def test_prune_keeps_all_that_a_table_or_the_record_came_from(table):
    usual = stored()
    other = {"seeds": [5], "studies": {"tabular": {"datasets": ["wine"]}}}
    carry_out(Plan(load_config(other)))
    if table == "recorded":
        gmulab("record", "smoke")
        carry_out(plan())
    elif table != "smoke":
        made = json.loads(METRICS.with_suffix(".json").read_text())
        del made["sources"]
        METRICS.with_suffix(".json").write_text(json.dumps(made))
    before = stored()
    assert "Deleted 0 unused" in gmulab("prune", "--yes") and stored() == before
    shutil.rmtree("results/recorded", ignore_errors=True)
    carry_out(plan())
    assert "Deleted 5 unused" in gmulab("prune", "--yes") and stored() == usual


def test_prune_keeps_a_recorded_run_that_has_since_been_redone(monkeypatch):
    backdate()
    gmulab("record", "smoke")
    before = stored()
    # The dataset comes back with other contents, so each run is redone and the earlier one is renamed.
    shutil.rmtree("results/data")
    monkeypatch.setattr("gmulab.data.dataset.np.save", lambda path, array, save=np.save: save(path, array[::-1]))
    with pytest.raises(GmulabError, match="has changed since"):
        carry_out(plan())
    carry_out(plan())
    gmulab("prune", "--yes")
    assert {text for place, text in before.items() if "data" not in place.parts} < set(stored().values())
    shutil.rmtree("results/recorded")
    assert "Deleted 4 unused" in gmulab("prune", "--yes")


def test_prune_keeps_the_inputs_of_a_figure_and_the_run_of_a_pointer():
    drawn, pointed = folder("evaluate"), folder("train", "tabular_resnet")
    write_document(Path("figures/smoke/.meta/mine.json"), {"inputs": {"scores": str(drawn)}})
    write_document(pointed.with_name("run.json"), {"folder": pointed.name})
    wanted = {drawn, pointed, folder(), folder("data")}
    shutil.rmtree(METRICS.parent)
    Path("config/config.yaml").write_text(CONFIG.replace("[iris]", "[wine]"))
    gmulab("prune", "--yes")
    assert set(stored()) == wanted


def test_prune_stops_if_it_cannot_tell_what_a_table_came_from():
    cut(folder("evaluate") / "record.json")
    Path("config/config.yaml").write_text(CONFIG.replace("[iris]", "[wine]"))
    with pytest.raises(GmulabError, match=r"record\.json is damaged"):
        gmulab("prune", "--yes")
