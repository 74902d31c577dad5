"""The real studies: the whole smoke scale is run, and the paper scale is planned."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
import yaml

from gmulab.config.load import load_config
from gmulab.studies.plan import Plan
from tests.pipeline.project import ROOT, Project

pytestmark = pytest.mark.xdist_group("smoke")
SMOKE = ("--config", "scale=smoke")


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    project = Project.real(tmp_path_factory.mktemp("smoke") / "project")
    # With a layer of the user's, `all` includes the leaderboard. The search for a design runs only on request.
    project.configure(layers={"plain": "torch.nn:Conv2d"})
    project.run("snakemake", "all", "design", *SMOKE)
    return project


def test_every_table_and_figure_is_drawn_from_results(smoke):
    page = (smoke.folder / "figures/smoke/index.html").read_text()
    for step in Plan(load_config({"scale": "smoke"})).drawn:
        stem = smoke.folder / "figures/smoke" / step.name
        assert (f'id="{step.name}"' in page) == (step.fields["study"] != ["design"]), step.name
        assert b"/Type3" not in stem.with_suffix(".pdf").read_bytes()
        data = pd.read_csv(stem.with_suffix(".csv"))
        assert len(data), step.name
        assert list(data.columns) != ["status"], f"{step.name} was not run"


def test_every_numbered_result_of_the_papers_is_there(smoke):
    drawn = {re.sub(r"(?<=\d)[a-z]$", "", file.stem) for file in smoke.folder.glob("figures/smoke/*.pdf")}
    # The GMU paper's Table 9 is a glossary, and its other figures are diagrams.
    assert {f"gmu_table{number}" for number in range(1, 17) if number != 9} <= drawn
    assert {f"gmu_figure{number}" for number in range(3, 8)} <= drawn
    assert {f"separability_figure{number}" for number in range(1, 11)} <= drawn


def test_the_smoke_scale_gives_no_verdicts(smoke):
    claims = pd.read_csv(smoke.folder / "results/smoke/claims.csv")
    assert set(claims["verdict"]) == {"not run"}
    assert claims["effect"].isna().all()


def test_a_second_run_does_nothing(smoke):
    assert smoke.jobs("all", *SMOKE) == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_tables_compile(smoke, tmp_path):
    tables = "".join(rf"\input{{{file}}}\clearpage" for file in smoke.folder.glob("figures/smoke/*.tex"))
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb,booktabs,graphicx}"
    (tmp_path / "all.tex").write_text(rf"{preamble}\begin{{document}}{tables}\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-draftmode", "all.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, input=b"")
    assert result.returncode == 0, result.stdout[-1500:]


def test_snakemakes_lint_and_report(smoke):
    assert "good condition" in smoke.run("snakemake", "--lint")
    smoke.run("snakemake", "figures/smoke/gmu_table3.png", "--report", "report.html", *SMOKE)
    caption = next(step for step in Plan(load_config({"scale": "smoke"})).drawn if step.name == "gmu_table3")
    assert caption.call["options"]["title"] in (smoke.folder / "report.html").read_text()


def test_the_manual_shows_the_real_rule_graph(smoke):
    graph = smoke.run("snakemake", "all", "--rulegraph", "mermaid-js", *SMOKE)
    rules = dict(re.findall(r"(id\d+)\[(\w+)\]", graph))
    real = {(rules[a], rules[b]) for a, b in re.findall(r"(id\d+) --> (id\d+)", graph) if rules[b] != "all"}
    lines = re.findall(r"^  (.+) --> (\w+)$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert {(a, b) for sources, b in lines for a in sources.split(" & ")} == real


def test_the_paper_scale_fits_a_cluster(tmp_path):
    output = Project.real(tmp_path / "project").run("snakemake", "--profile", "slurm", "all", "-n")
    jobs = re.findall(r"^rule (\w+):\n((?:    .*\n)+)", output, re.MULTILINE)
    # Only a job that goes to the cluster has a time limit.
    submitted = [(rule, details) for rule, details in jobs if "runtime=" in details]
    assert 100 < len(submitted) <= 2000
    assert all(("gpu=1" in details) == (rule == "train") for rule, details in submitted)
    assert {rule for rule, _ in submitted} == {"corrupt", "train", "evaluate", "measure"}
    assert "fetch" in {rule for rule, _ in jobs}


def test_the_conda_environment_has_the_pinned_versions():
    *_, pip = yaml.safe_load((ROOT / "envs/gmulab.yaml").read_text())["dependencies"]
    assert set(pip["pip"]) <= set((ROOT / "envs/constraints.txt").read_text().splitlines())
