"""run.json: a path that a person can type, which leads to the folder that holds a run."""

import os
from pathlib import Path

from gmulab.engine import steps
from gmulab.engine.task import Labels


def point_at(folder: str, labels: Labels, out: str) -> Labels:
    """What the run.json at `out` says besides its provenance."""
    return {"folder": os.path.relpath(folder, Path(out).parent), **labels}


if __name__ == "__main__":
    steps.main("out")
