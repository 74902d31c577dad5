"""How time and memory grow with a table's rows, from the file to a trained epoch: `python -m benchmarks.table_scaling`.

Each size runs in a process of its own, on one thread. The network is narrow, so that any cost which grows faster than
the rows would stand out. Exits with 1 if a target is missed.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch
from pyarrow import csv, parquet

from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.splits import encode
from gmulab.data.tables.table import read_table
from gmulab.models import build
from gmulab.training.loop import fit
from gmulab.training.settings import Training

COLUMNS = 50
MOST_TIME, MOST_MEMORY = 12, 4
WRITERS = {"csv": csv.write_csv, "parquet": parquet.write_table}


def write(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    columns = {f"x{column}": rng.standard_normal(rows, np.float32) for column in range(COLUMNS)}
    WRITERS[path.suffix[1:]](pa.table({**columns, "y": (columns["x0"] > columns["x1"]).astype(int)}), path)


def measure(path: Path, width: int, epochs: int) -> dict[str, float]:
    """CPU seconds to read and to train an epoch, and the encoded and the peak size in MB."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    started = time.process_time()
    data = encode(read_table(path, ReadOptions(target="y")), seed=0)
    model, cpu = build("gmu_s", [COLUMNS], 2, width=width), torch.device("cpu")
    read = time.process_time()
    fit(model, data.splits["train"], Training(epochs=epochs, class_weights=True), classes=2, seed=0, device=cpu)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    encoded = sum(split.x.nbytes for split in data.splits.values()) / 2**20
    return {"read": read - started, "epoch": (time.process_time() - read) / epochs, "encoded": encoded, "peak": peak}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--format", choices=WRITERS, default="csv")
    parser.add_argument("--rows", type=int, default=1_000_000, help="the largest of three sizes, each ten times apart")
    parser.add_argument("--width", type=int, default=16)
    arguments = parser.parse_args()
    print(f"GMU-S of width {arguments.width} on {COLUMNS} columns of {arguments.format}")
    print(f"{'rows':>9} {'read s':>7} {'epoch s':>8} {'encoded MB':>11} {'peak MB':>8}")
    results = []
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        for rows, epochs in ((arguments.rows // 100, 20), (arguments.rows // 10, 3), (arguments.rows, 1)):
            pool.submit(write, path := Path(folder, f"table.{arguments.format}"), rows).result()
            results.append(result := pool.submit(measure, path, arguments.width, epochs).result())
            print(f"{rows:9,}", "{read:7.1f} {epoch:8.2f} {encoded:11.0f} {peak:8.0f}".format(**result), flush=True)
    ratios = [larger["epoch"] / smaller["epoch"] for smaller, larger in pairwise(results)]
    # The smallest size's peak stands for the constant: Python, torch and the other libraries.
    growth = (results[-1]["peak"] - results[0]["peak"]) / (results[-1]["encoded"] - results[0]["encoded"])
    print(f"Ten times the rows: {ratios[0]:.1f} and {ratios[1]:.1f} times the time per epoch (target {MOST_TIME})")
    print(f"Peak memory grows by {growth:.1f} times the encoded table (target {MOST_MEMORY})")
    return int(max(ratios) > MOST_TIME or growth > MOST_MEMORY)


if __name__ == "__main__":
    sys.exit(main())
