"""The image studies' tables, from made-up metrics."""

from pathlib import Path

import pandas as pd
import pytest

from gmulab.frames import write_csv
from gmulab.report.content import Results
from gmulab.studies.images.arms import scores
from gmulab.studies.images.transfer.tables import table2
from gmulab.studies.images.vision.reproduction import reproduction
from gmulab.studies.images.vision.tables import adaptation_table, table4


@pytest.fixture
def results_of(tmp_path, monkeypatch):
    def results(**levels):
        monkeypatch.chdir(tmp_path)
        rows = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
        rows["value"] = 0.5 + rows["seed"] / 10
        # The GMU network has no fourth seed.
        write_csv(rows[(rows["model"] != "gmu_cnn") | (rows["seed"] < 3)], Path("results/s/x/metrics.csv"))
        return Results("s", "x", {})

    return results


def test_table_2_shows_what_was_run_and_says_what_was_not(results_of):
    results = results_of(dataset=["mnist"], setting=["train=mnist"], model=["cnn"], metric=["accuracy"], seed=[0])
    table = table2(results, [("svhn", ["resnet18"]), ("mnist", ["cnn"])])
    assert {title: panel.to_dict() for title, panel in table.panels.items()} == {
        "Trained on MNIST": {"CNN": {"MNIST": "0.500"}}
    }
    assert "Not run: training on SVHN; testing the networks for MNIST on SVHN." in table.notes
    assert "nothing about transfer" in table.notes[-1]


def test_one_seed_of_one_dataset_gives_plain_numbers_and_no_empty_rows(results_of):
    settings = ["clean", "fog", "snow"]
    results = results_of(
        dataset=["cifar10"], setting=settings, model=["cnn"], metric=["accuracy", "accuracy_tta"], seed=[0]
    )
    layout = {"experiment": "mine", "dataset": "cifar10", "models": ["cnn"], "settings": [*settings, "frost"]}
    for table in table4(results, [layout], []), adaptation_table(results, layout, ""):
        assert set(table.panels["CIFAR-10"].to_numpy().flat) == {"0.500"}
        assert table.notes[-2].startswith("One seed")
        assert table.notes[-1].startswith("Not run: frost")


def test_arms_are_compared_on_shared_seeds_and_again_on_the_further_ones(results_of):
    models = ["cnn", "gmu_cnn"]
    results = results_of(dataset=["mnist"], setting=["clean", "fog"], model=models, metric=["accuracy"], seed=range(4))
    panels = scores(results, [("cnn", "Plain"), ("gmu_cnn", "GMU")]).panels
    assert {title: panel["fog"].to_dict() for title, panel in panels.items()} == {
        "MNIST (seeds: 3)": {"Plain": "0.60", "GMU": "0.60"},
        "MNIST (seeds: 4)": {"Plain": "0.65"},
    }


@pytest.mark.parametrize("source", ["released", "regenerated"])
def test_the_reproduction_says_if_its_corruptions_are_not_the_papers(results_of, source):
    models = ["vgg16", "gmu3_vgg16_rescaled"]
    levels = {"dataset": ["cifar10"], "setting": ["clean", "fog"], "metric": ["accuracy"], "seed": [0]}
    finding = reproduction(results_of(model=models, source=[source], **levels)).notes[0]
    assert ("We regenerated the corruptions" in finding) == (source == "regenerated")
