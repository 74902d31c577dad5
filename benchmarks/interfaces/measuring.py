"""The clocks, the real tables and the checkouts that the groups share."""

import gzip
import io
import math
import os
import resource
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import arff
import pandas as pd
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[2]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
TARGET = "target"


class Row(NamedTuple):
    """`ours` over `theirs` should be at most `target`."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float = math.inf


class Setup(NamedTuple):
    """An empty `folder` to work in, and the mirror that has the `tables`."""

    folder: Path
    tables: Path

    def table(self, name: str) -> pd.DataFrame:
        """The real table `name`, shuffled, with its class as the column TARGET."""
        content = arff.loads(gzip.decompress((self.tables / f"{name}.arff.gz").read_bytes()).decode("latin-1"))
        kinds = {column: "category" if isinstance(kind, list) else float for column, kind in content["attributes"]}
        frame = pd.DataFrame(content["data"], columns=list(kinds)).astype(kinds)
        (target,) = (column for column in frame if column.lower() == "class")
        return frame.rename(columns={target: TARGET}).sample(frac=1, random_state=0, ignore_index=True)


def python(folder: Path, *arguments: object, source: Path = ROOT) -> float:
    """The CPU seconds of Python and all that it starts, so that other work on the machine matters little."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"PYTHONPATH": str(source / "src")}
    command = [sys.executable, *map(str, arguments)]
    ended = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if ended.returncode:
        sys.exit(f"{command} failed:\n{ended.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def gmulab(folder: Path, *arguments: object) -> float:
    return python(folder, "-c", "from gmulab.cli import main; main()", *arguments)


def seconds(work: Callable[[], object]) -> float:
    """The CPU seconds of `work`, in this process."""
    with threadpool_limits(1):
        started = time.process_time()
        work()
        return time.process_time() - started


def checkout(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", "src"], cwd=folder, check=True)
    return folder
