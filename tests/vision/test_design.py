"""A design is chosen on training images, and never on the images or the corruptions that test it."""

from pathlib import Path

import numpy as np
import pytest

from gmulab.config.load import load_config
from gmulab.data.context import Context
from gmulab.data.dataset import Dataset, Split
from gmulab.data.images.held_out import held_out
from gmulab.errors import GmulabError
from gmulab.frames import read_csv
from gmulab.studies.plan import Plan
from tests.running import carry_out


def numbered(rows):
    train = Split(np.arange(rows, dtype=np.uint8).reshape(-1, 1, 1), np.arange(rows) % 3)
    data = Dataset({"train": train, "test": Split(train.x + 100, train.y)}, 3)
    return Context(Path(), generated={"data": lambda: data})


def test_each_training_image_is_either_held_out_or_trained_on_and_no_test_image_is_either():
    splits = held_out(numbered(50), rows=20).splits
    assert [len(split) for split in splits.values()] == [30, 20]
    assert sorted(number for split in splits.values() for number in split.x.ravel()) == list(range(50))
    assert all((split.x.ravel() % 3 == split.y).all() for split in splits.values())
    with pytest.raises(GmulabError, match="only 50 training images"):
        held_out(numbered(50), rows=49)


def test_no_corruption_that_chose_a_design_is_scored_by_the_leaderboard():
    studies = load_config({"scale": "paper"}).studies
    chosen_on = {name for each in studies["design"].experiments.values() for name in each.corruptions}
    scored = {name for each in studies["leaderboard"].experiments.values() for name in each.corruptions}
    assert len(chosen_on) == 4 and not chosen_on & scored


def test_the_study_scores_held_out_images_and_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arms = dict.fromkeys(load_config({"scale": "smoke"}).studies["design"].experiments["cifar10"].arms)
    arms["wide"] = {"layer": "gain_control", "options": {"scale": 2}, "flip": True}
    design = {"experiments": {"cifar10": {"arms": arms}}}
    plan = Plan(load_config({"scale": "smoke", "only": ["design"], "studies": {"design": design}}))
    carry_out(plan, "design", "design")
    metrics = read_csv(Path("results/smoke/design/metrics.csv"))
    assert set(metrics["subset"]) == {"20 training and 10 held-out training images"}
    (network,) = Path("results/runs").rglob("model.json")
    assert '"scale": 2' in network.read_text()


def test_the_search_has_a_target_but_is_no_part_of_the_papers():
    plan = Plan(load_config({"scale": "smoke"}))
    assert plan.studies["design"].measurements and "design" not in plan.usual


def test_a_search_cannot_be_turned_on_the_test_images():
    with pytest.raises(GmulabError, match="held_out"):
        load_config({"studies": {"design": {"experiments": {"cifar10": {"held_out": None}}}}, "scale": "smoke"})
