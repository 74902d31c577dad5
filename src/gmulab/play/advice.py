"""What to tell a user who has no networks yet, in commands that work as typed.

The commands name each program by its path. `make play` puts .venv on the PATH only for itself, so a bare name would not
be found in the user's shell.
"""

import os
import shlex
import shutil
import sys
import sysconfig
from itertools import count
from pathlib import Path

from gmulab.config.load import load_config

NEW_PROJECT = "gmulab-playground"


def gmulab_command(*arguments: str) -> str:
    # `pip install --user` puts the program outside this Python's own folder of scripts.
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))]
    program = shutil.which("gmulab", path=os.pathsep.join(folders)) or "gmulab"
    return shlex.join([program, *arguments])


def snakemake_command(target: str, scale: str) -> str:
    settings = [f"scale={scale}"]
    # A study that the config's `only` leaves out has no rules.
    if "vision" not in load_config({"scale": scale}).chosen_studies():
        settings.append("only=[vision]")
    return shlex.join([sys.executable, "-m", "snakemake", target, "--config", *settings])


def how_to_train(scale: str) -> str:
    """The lines that lead from the working directory to a playground of networks at `scale`."""
    commands = [*_into_a_project(), snakemake_command("vision", scale), gmulab_command("play", "--scale", scale)]
    indented = "\n".join(f"  {command}" for command in commands)
    return f"These commands train some at the {scale} scale, and open the playground:\n{indented}"


def is_project(folder: Path) -> bool:
    return (folder / "Snakefile").is_file() and (folder / "config/studies").is_dir()


def _into_a_project() -> list[str]:
    """Outside a project, the workflow gets a folder of its own, so that it does not mix with the user's files."""
    if is_project(Path()):
        return []
    folders = (Path(f"{NEW_PROJECT}{number or ''}") for number in count())
    folder = next(folder for folder in folders if is_project(folder) or not os.path.lexists(folder))
    if is_project(folder):
        return [f"cd {folder}"]
    return [gmulab_command("init", str(folder)), f"cd {folder}"]
