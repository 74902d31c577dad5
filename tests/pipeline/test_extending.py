"""docs/extending.md, followed to the letter."""

import json
import re

import pandas as pd
import yaml

from tests.pipeline.project import ROOT, Project


def test_the_manual_adds_a_layer_a_model_a_dataset_a_study_and_a_rule(tmp_path):
    project = Project.real(tmp_path / "project")
    project.configure(scale="smoke", seeds=2)
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/extending.md").read_text(), re.MULTILINE | re.DOTALL)
    for language, block in blocks:
        if language == "sh":
            project.run("sh", "-ec", block)
        elif block.startswith("# In config/config.yaml"):
            project.configure(**yaml.safe_load(block))
        else:
            with (project.folder / re.match(r"# (?:At the end of )?(\S+)", block)[1]).open("a") as file:
                file.write(f"\n{block}")

    assert "Soft whitening" in (project.folder / "figures/smoke/leaderboard.tex").read_text().replace("~", " ")
    assert "whiten CNN adapted" in (project.folder / "figures/smoke/gmu_table5.md").read_text()
    tests = pd.read_csv(project.folder / "results/smoke/tabular/comparisons.csv").query("a == 'shallow'")
    assert set(tests["b"]) >= {"tabular_resnet", "xgboost"}
    assert "Shallow MLP against ResNet" in set(tests["name"])
    assert "| wines | 0." in (project.folder / "figures/smoke/rates.md").read_text()
    scores = pd.read_csv(project.folder / "results/smoke/rates/summary.csv").query("metric == 'accuracy'")
    assert pd.read_csv(project.folder / "results/smoke/best_rate.csv")["mean"].item() == scores["mean"].max()
    pointer = project.folder / "results/runs/smoke/tabular/iris/gmu_s/seed0/run.json"
    assert (pointer.parent / json.loads(pointer.read_text())["folder"] / "model.json").exists()
    assert len(list(project.folder.glob("results/runs/smoke/tabular/iris/*/*/*/record.json"))) == 1
    assert "MixedOrderGMU" in (project.folder / "results/smoke/network.txt").read_text()
