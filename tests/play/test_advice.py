"""The commands that `gmulab play` prints when it finds no networks."""

import os
import subprocess
from pathlib import Path

import pytest

from gmulab.errors import GmulabError
from gmulab.play.advice import NEW_PROJECT
from gmulab.project.layout import create_project
from tests.running import gmulab


def printed_commands():
    with pytest.raises(GmulabError, match="no up-to-date image networks") as refusal:
        gmulab("play")
    return [line.strip() for line in str(refusal.value).splitlines() if line.startswith("  ")]


@pytest.mark.parametrize("in_project", [False, True], ids=["empty folder", "project of other studies"])
def test_they_work_as_typed_in_a_shell_without_the_environment(in_project, tmp_path, monkeypatch):
    folder = tmp_path / "my folder"
    folder.mkdir()
    if in_project:
        create_project(folder)
        (folder / "config/config.yaml").write_text("only: [tabular]\n")
    monkeypatch.chdir(folder)
    commands = printed_commands()
    # This profile has Snakemake plan the training without doing it, and the commands stay as they were printed.
    (tmp_path / "config.yaml").write_text("dry-run: true\ncores: 1\n")
    environment = os.environ | {"PATH": os.defpath, "SNAKEMAKE_PROFILE": str(tmp_path)}
    done = subprocess.run(["sh", "-ec", "\n".join(commands)], env=environment, capture_output=True, text=True)
    assert "rule train:" in done.stdout + done.stderr
    # The last command is the playground again, which is now in a project and still has nothing to show.
    assert "gmulab: there are no up-to-date image networks" in done.stderr
    assert "gmulab init" not in done.stderr
    assert (folder / NEW_PROJECT).exists() != in_project


def test_they_reuse_an_earlier_project_and_avoid_a_name_that_is_taken(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path(NEW_PROJECT).write_text("the user's own")
    assert printed_commands()[0].endswith(f"gmulab init {NEW_PROJECT}1")
    create_project(Path(f"{NEW_PROJECT}1"))
    assert printed_commands()[0] == f"cd {NEW_PROJECT}1"
