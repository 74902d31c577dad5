"""The time to redraw the recorded report, and one figure of it, over that of an earlier commit."""

import argparse
import io
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
# Each target, and the most that its ratio may be.
TARGETS = {"figures/recorded/vision_robustness.pdf": 0.75, "figures/recorded/index.html": 0.5}


def checkout(commit: str, folder: Path) -> Path:
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", "src"], cwd=folder, check=True)
    return folder


def cpu_seconds(folder: Path, target: str) -> float:
    """Those of Snakemake and all of its jobs, so that other work on the machine matters little."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"PYTHONPATH": str(folder / "src")}
    command = [sys.executable, "-m", "snakemake", target]
    subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument("--against", default="a720de6", metavar="COMMIT", help="default: the first release")
    commits = ("HEAD", parser.parse_args().against)
    for target, most in TARGETS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folders = [checkout(commit, Path(scratch, str(index))) for index, commit in enumerate(commits)]
            ours, theirs = (cpu_seconds(folder, target) for folder in folders)
            drawn = [len(list(folder.glob("figures/recorded/*.png"))) for folder in folders]
        missed = f" MISSES {most}" * (ours / theirs > most)
        print(f"{target}: {ours:.1f} s for {drawn[0]}, over {theirs:.1f} s for {drawn[1]}: {ours / theirs:.2f}{missed}")


if __name__ == "__main__":
    main()
