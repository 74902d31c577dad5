"""Carry out the tasks that a job's description lists, skipping those that are finished."""

import argparse
import os
import sys
from pathlib import Path

from gmulab.data.context import Context
from gmulab.engine.job import run_tasks
from gmulab.engine.locks import one_gpu
from gmulab.engine.logs import logging_to
from gmulab.engine.resources import collect_garbage_rarely, local_gpus, mirror_folders, on_cluster
from gmulab.storage import read_document, write_document


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m gmulab.engine", description=__doc__)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--receipt", type=Path, required=True)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--checkpoint-seconds", type=float, default=300)
    parser.add_argument("--downloads", default="downloads")
    parser.add_argument("--mirrors", nargs="*", default=[])
    parser.add_argument("--last", type=int, default=0, help="Only this many tasks are left, after one that failed.")
    return parser.parse_args()


def main() -> int:
    arguments = parse()
    collect_garbage_rarely()
    machine = Context(
        folder=Path(),
        mirrors=tuple(Path(folder).expanduser() for folder in mirror_folders(arguments.mirrors)),
        downloads=Path(arguments.downloads).expanduser(),
        device=arguments.device,
        threads=arguments.threads,
        checkpoint_seconds=arguments.checkpoint_seconds,
    )
    shared_gpus = () if machine.device == "cpu" or on_cluster() else local_gpus()
    # `one_gpu` hides the other GPUs, and a fresh process must choose among all of them again.
    environment = dict(os.environ)
    with logging_to(arguments.log, str(arguments.tasks.parent)) as report:
        tasks = read_document(arguments.tasks)["tasks"]
        chosen = tasks[-arguments.last :] if arguments.last else tasks
        with one_gpu(shared_gpus):
            outcome = run_tasks(chosen, machine, str(arguments.log), report)
        if not outcome.failed and not arguments.last:
            write_document(arguments.receipt, {"results": [task["folder"] for task in tasks]})
            return 0
    if outcome.left:
        # Unlike a child, this frees the GPU, and still gets the signals that are sent to the job.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:], "--last", str(outcome.left)], environment)
    return 1


if __name__ == "__main__":
    sys.exit(main())
