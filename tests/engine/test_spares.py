"""Results that DVC deletes come back from their spares."""

import json
import os
import shutil
from itertools import count
from pathlib import Path

import pytest

from gmulab.config.load import load_config
from gmulab.engine import spares
from gmulab.engine.paths import areas
from gmulab.studies.plan import Plan
from tests.engine.results import backdate, folder, left, plan, record, stored
from tests.faults import killed
from tests.running import carry_out, gmulab

pytestmark = [pytest.mark.usefixtures("project"), pytest.mark.xdist_group("results")]


@pytest.fixture
def dvc_checkout(tmp_path):
    """Makes this a project with DVC. Calling it resets the results to those of now, as a forced checkout does."""
    Path(".dvc").mkdir()
    spares.refresh("smoke")
    for area in areas("smoke"):
        shutil.copytree(area, tmp_path / "committed" / area)

    def checkout():
        for area in areas("smoke"):
            shutil.rmtree(area)
            shutil.copytree(tmp_path / "committed" / area, area)

    return checkout


def test_without_dvc_there_are_no_spares():
    spares.refresh("smoke")
    assert not list(Path("results").rglob(".spares")) and not list(Path("results").rglob(".markers"))


@pytest.mark.parametrize("links", [True, False])
def test_what_dvc_deletes_comes_back(dvc_checkout, monkeypatch, links):
    def refuse(*_):
        raise PermissionError

    if not links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    carry_out(Plan(load_config({"seeds": 2})))
    before = stored()
    dvc_checkout()
    gmulab("status")
    assert stored() == before
    spares.refresh("smoke")
    assert {(place / "record.json").stat().st_nlink for place in before} == {1 + links}


def test_results_come_back_whenever_their_return_is_killed(dvc_checkout):
    carry_out(Plan(load_config({"seeds": 2, "studies": {"tabular": {"models": ["gmu_s"]}}})))
    before = stored()
    for change in count(1):
        dvc_checkout()
        was_killed = killed(lambda: spares.restore("smoke"), change)
        spares.refresh("smoke")
        assert stored() == before
        if not was_killed:
            break


def test_a_run_that_the_user_deletes_is_redone_and_then_outlasts_the_one_in_dvc(request):
    backdate()
    dvc_checkout = request.getfixturevalue("dvc_checkout")
    first = record()
    shutil.rmtree(folder())
    gmulab("status")
    assert "train gmu_s" in left()
    spares.refresh("smoke")
    carry_out(plan())
    second = record()
    dvc_checkout()
    gmulab("status")
    assert record() == second != first and left() == []
    assert first in map(json.loads, stored().values())


def test_prune_frees_the_spares_too(dvc_checkout):
    carry_out(Plan(load_config({"seeds": 2})))
    carry_out(plan())
    with next(Path("results/runs/smoke").glob("**/seed1/*/last_epoch.safetensors")).open("rb") as weights:
        assert "Deleted 4 unused" in gmulab("prune", "--yes")
        assert os.fstat(weights.fileno()).st_nlink == 0
