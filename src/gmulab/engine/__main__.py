"""Carry out the job that a description file sets out."""

import argparse
import gc
import os
import sys
from contextlib import nullcontext
from pathlib import Path

from gmulab.data.storage import read_document
from gmulab.engine.gpus import one_gpu
from gmulab.engine.logs import logging_to


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gmulab.engine", description=__doc__)
    parser.add_argument("description", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--log", type=Path, required=True)
    arguments = parser.parse_args()
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[name] = str(arguments.threads)
    # Numerical libraries read their thread count as they load, so they are imported only now.
    from gmulab.engine.job import run_step, run_tasks

    with logging_to(arguments.log) as complain:
        try:
            job = read_document(arguments.description)
            if "step" in job:
                run_step(job["step"])
                return 0
            with one_gpu(job["shared_gpus"]) if job["shared_gpus"] else nullcontext():
                return 1 if run_tasks(job, arguments.threads, complain) else 0
        except Exception as error:
            complain(arguments.description.stem, error)
            return 1


if __name__ == "__main__":
    # Collecting garbage while torch loads, and tearing it down at exit, would add half again to a short job.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)
