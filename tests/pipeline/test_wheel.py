import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.pipeline.project import ROOT, Project


def test_a_wheel_carries_the_workflow(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert {"py.typed", "CITATION.cff", "index.html"} <= {name.rpartition("/")[2] for name in archive.namelist()}
    (tmp_path / "project").mkdir()
    project = Project(tmp_path / "project")
    project.environment["PYTHONPATH"] = str(tmp_path / "site")
    located = project.run("python", "-c", "from gmulab.engine.paths import workflow_root; print(workflow_root())")
    assert located.strip() == str(tmp_path / "site/gmulab/_workflow")
    project.run("gmulab", "init", ".")
    assert "already has Snakefile" in project.run("gmulab", "init", ".", succeeds=False)
    assert "train" in project.jobs("--profile", "slurm", "-n", "all", "--config", "scale=smoke", "only=tabular")
    # A layer from an installed package, and not from the project's folder.
    (tmp_path / "site/stems").mkdir()
    (tmp_path / "site/stems/__init__.py").write_text("from torch.nn import Conv2d as Plain\n")
    planned = project.run("snakemake", "-n", "leaderboard", "--config", "layers={plain: 'stems:Plain'}")
    assert "plain" in planned and "figures/demo/leaderboard.tex" in planned
    project.run("git", "init", "-q")
    assert "results/runs/demo" in (status := project.run("dvc", "status"))
    assert "src/gmulab" not in status
