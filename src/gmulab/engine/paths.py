"""Where things are. Generated paths are relative to the working directory."""

import re
from functools import cache
from pathlib import Path

from gmulab.references import in_project

PACKAGE = Path(__file__).resolve().parents[1]
RECORD = "record.json"
FAILURE = "failure.json"
ATTEMPT = "attempt.json"
METRICS = "metrics.csv"
PROVENANCE = "metrics.json"
# It exists while there are results that DVC's stages have not seen. They depend on its folder, and remove it.
NEW_RESULTS = "workflow/.new-results.json"
# The files as `gmulab init` laid them out, from which an upgrade tells the user's edits.
ORIGINALS = ".gmulab-init.zip"
# The folder under results/ that holds each rule's tasks.
AREAS = {"data": "data", "corrupt": "data", "train": "runs", "evaluate": "measurements", "measure": "measurements"}


def workflow_root() -> Path:
    """The folder with the Snakefile, config/ and profiles/: a wheel's own copy, or else the checkout."""
    packaged = PACKAGE / "_workflow"
    return packaged if packaged.is_dir() else PACKAGE.parents[1]


def config_folder() -> Path:
    """./config if the working directory is a project, and otherwise the one that ships with gmulab."""
    return Path("config") if in_project() else workflow_root() / "config"


def areas(scale: str) -> list[Path]:
    """The folders that hold the tasks of `scale`."""
    return sorted({Path("results", area, scale) for area in AREAS.values()})


def state_folder(scale: str) -> str:
    """Jobs' descriptions and receipts. It is derived from results/ and config/, so it may be deleted between runs."""
    return f".gmulab/{scale}"


def caption_file(scale: str, name: str) -> str:
    """The file with a table's or figure's title, caption and provenance."""
    return f"figures/{scale}/.meta/{name}.json"


@cache
def slug(name: str) -> str:
    """`name` as one part of a path, which is safe in a shell and as a wildcard."""
    return re.sub(r"[^A-Za-z0-9_.=-]+", "_", name).strip(".")[:100] or "_"
