"""A new project folder: the workflow and its config, for use with an installed gmulab."""

import shutil
from pathlib import Path

from gmulab.engine.paths import workflow_root
from gmulab.errors import GmulabError

# hatch_build.py reads the same list, so that a wheel carries these files.
CONTENTS = Path(__file__).with_name("project_files.txt").read_text().split()
# Outside a checkout, the package's source is not there for DVC to watch.
_SOURCE_DEPENDENCY = "      - src/gmulab\n"


def lay_out(folder: Path) -> None:
    """Copy the workflow into `folder`, without replacing anything."""
    if folder.exists() and not folder.is_dir():
        raise GmulabError(f"{folder} is a file. Choose a folder.")
    if taken := [name for name in (*CONTENTS, "slurm") if (folder / name).exists() or (folder / name).is_symlink()]:
        raise GmulabError(f"{folder} already has {', '.join(taken)}. Choose a new or empty folder.")
    for name in CONTENTS:
        source, target = workflow_root() / name, folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, copy_function=shutil.copyfile)
        else:
            target.write_text(source.read_text("utf-8").replace(_SOURCE_DEPENDENCY, ""), "utf-8")
    (folder / "slurm").symlink_to("profiles/slurm")
