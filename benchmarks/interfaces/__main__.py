"""Time each command, estimator and Snakemake target beside a peer or a floor, in CPU seconds on one thread."""

import argparse
import math
import os
import tempfile
from pathlib import Path

from benchmarks.interfaces import commands, comparing, library, pipeline
from benchmarks.interfaces.measuring import ONE_THREAD, Setup
from gmulab.hardware import processor

GROUPS = {
    "compare": comparing.times,
    "compare-large": comparing.time_of_large,
    "winner": comparing.log_losses,
    "commands": commands.rows,
    "library": library.rows,
    "pipeline": pipeline.targets,
    "studies": pipeline.studies,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.interfaces", description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--tables", type=Path, required=True, help="a mirror with the paper's tables, as NAME.arff.gz")
    options = parser.parse_args()
    for name in set(options.groups) - GROUPS.keys():
        parser.error(f"unknown group {name}")
    os.environ |= ONE_THREAD
    print(f"{processor()}\n\n| Work | Compared with | Ours | Theirs | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
    for name in options.groups or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            for row in GROUPS[name](Setup(Path(folder), options.tables.absolute())):
                ratio = row.ours / row.theirs
                shown = f"**{ratio:.2f}**" if ratio > row.target else f"{ratio:.2f}"
                target = f"{row.target:g}" if math.isfinite(row.target) else ""
                print(
                    f"| {row.work} | {row.peer} | {row.ours:.3g} | {row.theirs:.3g} | {shown} | {target} |", flush=True
                )


if __name__ == "__main__":
    main()
