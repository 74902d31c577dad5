"""comparison.csv, from made-up summaries."""

import shutil
from itertools import product

import pandas as pd
import pytest

from gmulab.config.load import load_config, paper_scale, settings_digest
from gmulab.config.overlays import read_overlay
from gmulab.engine.metrics import collect
from gmulab.engine.paths import config_folder
from gmulab.report.published import counterparts
from gmulab.storage import write_document
from gmulab.studies.plan import Plan
from gmulab.verdicts.comparison import KEYS, comparison


@pytest.fixture
def compared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def compared(scale, cells, **overrides):
        """The comparison if each study's summary had its `cells`, each with the mean 0.5."""
        plan = Plan(load_config({"scale": scale, "only": list(cells), **overrides}))
        for study, rows in cells.items():
            step = plan.metrics[study]
            write_document(tmp_path / step.provenance, collect(**step.call["options"] | {"sources": []}))
            summary = pd.DataFrame(rows).assign(mean=0.5, low=0.4, high=0.6, n=3)
            summary.to_csv(f"results/{scale}/{study}/summary.csv", index=False)
        comparison([f"results/{scale}/{study}/summary.csv" for study in cells], f"results/{scale}/comparison.csv")
        return pd.read_csv(f"results/{scale}/comparison.csv", dtype={"table": str}).fillna({"setting": "", "model": ""})

    return compared


def test_every_published_cell_has_a_row(compared, shared):
    printed = pd.read_csv(shared / "papers/published.csv", dtype={"table": str}).fillna({"setting": "", "model": ""})
    found = compared("smoke", {})
    pd.testing.assert_frame_equal(found[["table", *KEYS]], printed[["table", *KEYS]])
    pd.testing.assert_series_equal(found["published"], printed["value"], check_names=False)
    assert set(found["status"]) == {"quoted", "not run"}
    assert set(found.loc[found["status"] == "quoted", "model"]) == {"", "XGB.", "ASK-G.", "TabN.", "AutoGL. S"}


def test_the_paper_scale_answers_every_cell_that_is_not_quoted(compared):
    plan = Plan(load_config({"scale": "paper", "seeds": 1, "only": ["vision", "transfer", "tabular"]}))
    metrics = ["accuracy", "accuracy_tta", "balanced_accuracy"]
    cells = {
        name: [
            {"setting": setting, **task.labels, "metric": metric}
            for task in study.measurements
            for setting, metric in product(task.params.get("splits", [""]), metrics)
        ]
        for name, study in plan.studies.items()
    }
    found = compared("paper", cells)
    real = found[found["table"].isin(["2", "3", "4a", "4b", "4c", "5", "6", "7", "13"]) & (found["status"] != "quoted")]
    assert set(real["status"]) == {"measured"}
    assert set(real.loc[real["table"].isin(["4a", "4c", "5", "6", "7"]), "protocol"]) == {"as in the paper"}
    percent = real[real["table"] == "2"].iloc[0]
    assert list(percent[["published", "mean", "low", "difference", "seeds"]]) == pytest.approx(
        [96.58, 50, 40, -46.58, 3]
    )


def test_each_departure_is_named_for_the_cells_that_it_touches(compared):
    cell = {"setting": "fog", "model": "cnn", "metric": "accuracy", "source": "regenerated"}
    rows = [{**cell, "dataset": "mnist_5k", "subset": "100 test images"}, {**cell, "dataset": "fashion_mnist"}]
    changes = {"dataset": "mnist_5k", "released": None, "test_rows": 100, "training": {"epochs": 3}}
    found = compared("paper", {"vision": rows}, studies={"vision": {"experiments": {"mnist": changes}}})
    assert found[found["status"] == "measured"].set_index("table")["protocol"].to_dict() == {
        **dict.fromkeys(
            ["4a", "5"],
            "mnist_5k instead of mnist; 3 epochs instead of 200; a subset of 100 test images; regenerated corruptions",
        ),
        "6": "regenerated corruptions",
    }


def test_a_fitted_reading_answers_where_it_was_run_and_says_so(compared):
    settings = ["N_mu=2;d=10;sigma_mu=0.01", "N_mu=2;d=10;sigma_mu=0.01;reading=fitted", "N_mu=2;d=500;sigma_mu=1"]
    rows = [{"dataset": "gaussian", "setting": setting, "model": "MLP", "metric": "accuracy"} for setting in settings]
    fitted, printed = compared("paper", {"synthetic": rows}).query("status == 'measured'")["protocol"]
    assert fitted == f"{printed}; a reading that was fitted to this table (as printed, 0.500)"


def test_made_up_images_answer_no_published_cell(compared):
    rows = [{"dataset": "toy_grey", "setting": "clean", "model": "cnn", "metric": "accuracy"}]
    assert "measured" not in set(compared("smoke", {"vision": rows})["status"])


def test_the_shipped_paper_scale_is_the_pinned_one():
    pinned = read_overlay(config_folder() / "published/paper_scale.yaml").values
    files = [config_folder() / f"studies/{name}.yaml" for name in pinned]
    assert {each.study for each in counterparts().root.values()} <= pinned.keys()
    paper = read_overlay(config_folder() / "scales/paper.yaml")
    assert pinned == {file.stem: settings_digest(paper_scale(read_overlay(file), paper)) for file in files}


def test_an_edited_study_file_is_no_longer_the_papers_protocol(compared, tmp_path):
    file = shutil.copytree(config_folder(), tmp_path / "config") / "studies/vision.yaml"
    file.write_text(file.read_text().replace("epochs: 200", "epochs: 1"))
    found = compared(
        "paper", {"vision": [{"dataset": "mnist", "setting": "clean", "model": "cnn", "metric": "accuracy"}]}
    )
    (protocol,) = found.loc[found["status"] == "measured", "protocol"]
    assert "edited" in protocol
