"""How long reading a CSV takes, against `pandas.read_csv`: `python -m benchmarks.table_reading`.

Each figure comes from a process of its own, on one thread. A time is the least CPU time of a few rounds, in which the
readers take turns. Exits with 1 if a target is missed.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.table import read_table

# Growth is measured between each shape and one that is four times smaller or larger.
SHAPES = {(200_000, 50): (50_000, 50), (200, 2_000): (200, 8_000)}
MOST_RATIO, MOST_GROWTH = 3, 5
CONTENTS = ("numbers", "mixed")


def write(path: Path, rows: int, columns: int, content: str) -> None:
    """Numbers with four decimals. Of every ten `mixed` columns, six are instead of another kind."""
    rng, table = np.random.default_rng(0), {}
    for column in range(columns - 1):
        values = rng.standard_normal(rows).round(4)
        match column % 10 if content == "mixed" else None:
            case 0 | 1:
                values = rng.choice([f"{word}{column}" for word in ("red", "green", "blue", "dark grey")], rows)
            case 2 | 3:
                values = rng.integers(0, 1000, rows)
            case 4:
                values = np.where(rng.random(rows) < 0.1, "NA", values.astype(str))
            case 5:
                values = np.datetime64("2020-01-01") + rng.integers(0, 1500, rows)
        table[f"x{column}"] = values
    pd.DataFrame({**table, "y": rng.choice(["yes", "no"], rows)}).to_csv(path, index=False)


def read(path: Path) -> None:
    read_table(path, ReadOptions(target="y"))


def seconds(path: Path, rounds: int) -> np.ndarray:
    """gmulab's time, pandas' with its defaults, and pandas' when it is told to make the same categories and dates."""
    kinds = {column.name: column.kind for column in read_table(path, ReadOptions(target="y")).columns}
    categories = {name: "category" for name, kind in kinds.items() if kind == "category"}
    typed = partial(pd.read_csv, dtype=categories or None, parse_dates=[n for n in kinds if kinds[n] == "date"])
    clock = [time.process_time()]
    for reader in (read, pd.read_csv, typed) * rounds:
        reader(path)
        clock.append(time.process_time())
    return np.diff(clock).reshape(rounds, 3).min(axis=0)


def added_megabytes(path: Path, tiny: Path) -> float:
    """What reading adds to the peak memory of a process that has already read a tiny table."""
    peaks = []
    for table in (tiny, path):
        read(table)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return (peaks[1] - peaks[0]) / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--content", choices=CONTENTS, action="append", help="default: both")
    options, missed = parser.parse_args(), False
    print(f"Targets: {MOST_RATIO} times pandas; {MOST_GROWTH} times the cost for four times the table")
    print("content     rows columns  seconds  x pandas  x typed    MB  time growth  memory growth")
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as pool:
        path, tiny = Path(folder, "table.csv"), Path(folder, "tiny.csv")
        write(tiny, 50, 11, "mixed")

        def measure(shape: tuple[int, int], content: str) -> np.ndarray:
            pool.submit(write, path, *shape, content).result()
            times = pool.submit(seconds, path, options.rounds).result()
            return np.append(times, pool.submit(added_megabytes, path, tiny).result())

        for content in options.content or CONTENTS:
            for shape, other in SHAPES.items():
                ours, plain, typed, memory = whole = measure(shape, content)
                growth = measure(other, content) / whole
                slower, _, _, larger = growth if other > shape else 1 / growth
                times = f"{ours:8.2f} {ours / plain:9.1f} {ours / typed:8.1f}"
                print(f"{content:8} {shape[0]:7,} {shape[1]:7,} {times} {memory:5.0f} {slower:12.1f} {larger:14.1f}")
                missed |= ours / plain > MOST_RATIO or max(slower, larger) > MOST_GROWTH
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
