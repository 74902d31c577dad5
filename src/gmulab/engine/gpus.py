"""Sharing a workstation's GPUs: Snakemake counts them, and a lock says which one is free."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path


@contextmanager
def one_gpu(gpus: Sequence[str], locks: Path = Path(".gmulab/gpus")) -> Iterator[str]:
    """Wait for one of `gpus`, and hide the others from CUDA. The system frees the lock if the process dies."""
    # Only jobs that hold a GPU pay for this import.
    from filelock import FileLock, Timeout

    locks.mkdir(parents=True, exist_ok=True)
    for index, gpu in cycle(enumerate(gpus)):
        try:
            held = FileLock(locks / f"{index}.lock").acquire(timeout=0)
        except Timeout:
            time.sleep(0.05)
            continue
        with held:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
            yield gpu
        return
