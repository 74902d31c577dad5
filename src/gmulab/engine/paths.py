"""Where things are. Generated paths are relative to the working directory."""

import re
from pathlib import Path

from gmulab.engine.code import PACKAGE

RECORD = "record.json"
FAILURE = "failure.json"
# The folder under results/ that holds each rule's tasks.
AREAS = {"data": "data", "corrupt": "data", "train": "runs", "evaluate": "measurements", "measure": "measurements"}


def workflow_root() -> Path:
    """The folder with the Snakefile, config/ and profiles/: a wheel's own copy, or else the checkout."""
    packaged = PACKAGE / "_workflow"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def config_folder() -> Path:
    """./config if the working directory is a project, and otherwise the one that ships with gmulab."""
    return Path("config") if Path("config/studies").is_dir() else workflow_root() / "config"


def state_folder(scale: str) -> str:
    """Receipts and job descriptions. All of it is derived from results/, so it may be deleted between runs."""
    return f".gmulab/{scale}"


def sidecar_of_artifact(scale: str, name: str) -> str:
    return f"figures/{scale}/.meta/{name}.json"


def slug(name: str) -> str:
    """`name` as a relative path that is safe in a shell and as a wildcard."""
    return "/".join(re.sub(r"[^A-Za-z0-9_.=-]+", "_", part).strip(".")[:100] or "_" for part in name.split("/"))
