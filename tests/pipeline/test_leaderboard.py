"""A user's own layer, from one line of config to a verdict and a LaTeX table, outside the checkout."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from scipy import stats

from gmulab.project.layout import create_project
from tests.browser import PHONE, chromium, resize, scrolls_sideways
from tests.pipeline.project import Project

pytestmark = pytest.mark.xdist_group("leaderboard")
STEM = """
from torch import nn
from parts import centred

class Whiten(nn.Conv2d):
    def forward(self, images):
        return super().forward(centred(images))
"""
PARTS = "def centred(images):\n    return images - images.mean((1, 2, 3), keepdim=True)\n"
LABEL = "R&D <b>100%</b> $x_1"
WHITEN = {"whiten": {"class": "mystem:Whiten", "label": LABEL}}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    create_project(folder := tmp_path_factory.mktemp("leaderboard") / "my project")
    (folder / "mystem.py").write_text(STEM)
    (folder / "parts.py").write_text(PARTS)
    project = Project(folder)
    project.configure(scale="smoke", seeds=3, layers=WHITEN)
    project.run("snakemake", "leaderboard")
    return project


@pytest.fixture
def project(built, tmp_path):
    return built.copy(tmp_path / "copy")


def to_train(project):
    output = project.run("snakemake", "-n", "leaderboard")
    return {arm for arms in re.findall(r"rule train:.*?model=(\S+),", output, re.DOTALL) for arm in arms.split("+")}


def test_each_rival_gets_a_verdict_on_paired_seeds(built):
    shown = pd.read_csv(built.folder / "figures/smoke/leaderboard.csv")
    verdicts = shown[shown["rival"].notna()].set_index(["rival", "metric"])
    assert set(verdicts["model"]) == {"whiten"}
    assert set(verdicts.index.levels[0]) == {"convolution", "gmu", "control", "gain_control", "convolution_noise"}
    scores = pd.read_csv(built.folder / "results/smoke/leaderboard/metrics.csv")
    means = scores.query("metric == 'accuracy' and setting != 'clean'").groupby(["model", "seed"])["value"].mean()
    interval = stats.ttest_rel(means["whiten"], means["gmu"]).confidence_interval()
    assert list(verdicts.loc[("gmu", "corrupted"), ["low", "high"]]) == pytest.approx(interval)
    costs = shown.pivot_table(index="model", columns="metric", values="mean")
    assert costs.loc["whiten", "parameters"] == costs.loc["convolution", "parameters"] < costs.loc["gmu", "parameters"]


def test_the_page_shows_this_work_alone_and_fits_a_phone(built):
    page = built.folder / "figures/smoke/leaderboard.html"
    text = re.sub(r'"data:[^"]*"', "", page.read_text())
    assert "not run" not in text.lower() and "Table 4" not in text and "<b>100%" not in text
    assert text.count("<img") == 2
    assert all((page.parent / link).is_file() for link in re.findall(r'href="([^"#]+)"', text))
    with chromium() as browser:
        resize(browser, PHONE)
        browser.get(page.as_uri())
        assert not scrolls_sideways(browser)
        assert LABEL in browser.find_element("tag name", "body").text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_table_is_ready_to_paste(built, tmp_path):
    table = (built.folder / "figures/smoke/leaderboard.tex").read_text()
    assert r"\label{tab:leaderboard}" in table and r"\textbf{" in table
    document = "\n".join([r"\documentclass{article}\usepackage{booktabs}\begin{document}", table, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(document)
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout[-1500:]


def test_only_what_is_new_or_edited_trains(project):
    project.edit("parts.py", "def centred", "# A comment.\ndef centred")
    project.configure(layers={"whiten": "mystem:Whiten"})
    assert to_train(project) == set()
    project.configure(layers=WHITEN | {"plain": {"class": "torch.nn:Conv2d", "relu": False}})
    assert to_train(project) == {"plain"}
    project.edit("parts.py", "images - images", "images - 2 * images")
    assert to_train(project) == {"plain", "whiten"}
    assert "its code changed: parts" in project.run("gmulab", "status")


def test_a_run_opens_where_its_module_is_and_names_it_elsewhere(project, tmp_path):
    (run,) = project.folder.glob("results/runs/smoke/images/toy_grey/whiten/seed0/*")
    opening = ("python", "-P", "-c", f"from gmulab.runs import load_network; print(load_network({str(run)!r}))")
    assert "Whiten(" in project.run(*opening)
    assert 'there is no module "mystem"' in Project(tmp_path).run(*opening, succeeds=False)


def test_a_record_is_drawn_without_the_module_or_its_line_of_config(project):
    project.run("gmulab", "record", "smoke", "leaderboard")
    (project.folder / "mystem.py").unlink()
    project.configure(layers={})
    project.run("snakemake", "figures/recorded/leaderboard.html")
    drawn, redrawn = (project.folder / f"figures/{scale}/leaderboard.md" for scale in ("smoke", "recorded"))
    assert redrawn.read_text() == drawn.read_text()


def test_dvc_notices_an_edit_to_the_layer(project):
    project.configure(only=["leaderboard"])
    project.run("git", "init", "-q")
    project.run("dvc", "repro")
    assert "snakemake" not in project.run("dvc", "repro")
    project.edit("parts.py", "images - images", "images - 2 * images")
    project.run("dvc", "repro")
    assert len(list(project.folder.glob("results/runs/smoke/images/toy_grey/whiten/seed0/*"))) == 2
