"""What `gmulab predict` costs beyond pandas and the network itself: `python -m benchmarks.predicting`.

The network is GMU-S at the paper's width, untrained. Each size runs in a process of its own, on one thread, and times
are CPU seconds after the imports. Exits with 1 if a target is missed.
"""

import argparse
import io
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.table_reading import write
from gmulab.compare.input_data import read_input
from gmulab.data.tables.splits import encode
from gmulab.deploy.bundle import Bundle
from gmulab.deploy.fitted import Fitted
from gmulab.deploy.predicting import run
from gmulab.models.catalogue import specification
from gmulab.training.store import construct
from gmulab.training.weights import as_arrays

COLUMNS = 51  # The last is the target, which predicting ignores.
MOST_RATIO, MOST_MEGABYTES, MOST_GROWTH = 3, 2000, 12


def prepare(folder: Path, content: str) -> None:
    write(folder / "training.csv", 2000, COLUMNS, content)
    input_data = read_input(str(folder / "training.csv"), {"target": "y"}, [], folder)
    assert input_data.table
    data = encode(input_data.table, None, [0])
    description = {**specification("gmu_s"), "input_shape": data.splits["train"].input_shape, "classes": 2}
    model = Fitted(description, as_arrays(construct(description).state_dict()))
    Bundle({"gmu_s": model}, input_data.labels, input_data.inputs | {"encoder": data.details["encoder"]}).save(folder)


def measure(folder: Path, rows: int, with_reference: bool) -> tuple[float, float, float]:
    """The command's seconds and peak MB, and the seconds of pandas and the bare network."""
    torch.set_num_threads(1)
    started = time.process_time()
    with redirect_stdout(io.StringIO()):
        run(folder, folder / "new.csv", folder / "predictions.csv", None, {})
    ours = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    if not with_reference:
        return ours, peak, np.nan
    model = Bundle.load(folder).models["gmu_s"]
    network, x = model.network, torch.rand(rows, *model.description["input_shape"])
    started = time.process_time()
    pd.read_csv(folder / "new.csv")
    with torch.no_grad():
        for batch in x.split(1000):
            network(batch)
    return ours, peak, time.process_time() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--content", choices=["numbers", "mixed"], default="mixed")
    options, spawn, found = parser.parse_args(), multiprocessing.get_context("spawn"), []
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        prepare(Path(folder), options.content)
        pool.submit(write, path := Path(folder, "new.csv"), options.rows, COLUMNS, options.content).result()
        found.append(pool.submit(measure, Path(folder), options.rows, True).result())
        header, _, body = path.read_bytes().partition(b"\n")
        with path.open("wb") as file:
            file.writelines([header, b"\n", *[body] * 10])
        found.append(pool.submit(measure, Path(folder), 10 * options.rows, False).result())
    (ours, peak, reference), (larger, larger_peak, _) = found
    print(f"{options.rows:,} rows: {ours:.1f} s, {ours / reference:.2f} times pandas and the network; {peak:,.0f} MB")
    print(f"Ten times the rows: {larger / ours:.1f} times the time; {larger_peak:,.0f} MB")
    return int(ours / reference > MOST_RATIO or peak > MOST_MEGABYTES or larger / ours > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
