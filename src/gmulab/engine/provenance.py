"""Where and with what a result was made."""

import platform
import subprocess
import sys
from functools import cache
from importlib import metadata
from typing import Any

from gmulab.engine.paths import PACKAGE
from gmulab.hardware import processor

_LIBRARIES = (
    "torch",
    "torchvision",
    "numpy",
    "scipy",
    "pandas",
    "sklearn",
    "skimage",
    "xgboost",
    "matplotlib",
)


def environment() -> dict[str, Any]:
    """The commit, the processor, and the version of each numerical library that this process has loaded."""
    loaded = {name: str(sys.modules[name].__version__) for name in _LIBRARIES if name in sys.modules}
    versions = {"python": platform.python_version(), "gmulab": _own_version(), **loaded}
    return {"commit": _commit(), "processor": processor(), "versions": versions}


@cache
def _own_version() -> str | None:
    try:
        return metadata.version("gmulab")
    except metadata.PackageNotFoundError:
        return None


@cache
def _commit() -> str | None:
    """The checkout's commit, ending in "-dirty" if it has uncommitted edits. None outside a checkout."""
    checkout = PACKAGE.parents[1]
    if not (checkout / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=True).stdout.strip()

    try:
        return git("rev-parse", "HEAD") + ("-dirty" if git("status", "--porcelain", "src", "config") else "")
    except (OSError, subprocess.CalledProcessError):
        return None
