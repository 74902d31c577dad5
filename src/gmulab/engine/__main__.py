"""Carry out the tasks that a job's description lists, skipping those that are finished."""

import argparse
import os
import sys
from pathlib import Path

from gmulab.data.context import Context
from gmulab.engine.job import run_tasks
from gmulab.engine.locks import take_gpu
from gmulab.engine.logs import console, report, run_logged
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
    parser.add_argument("--skip", type=int, default=0, help="Skip this many tasks, the last of which failed.")
    return parser.parse_args()


def run_job(arguments: argparse.Namespace) -> int:
    machine = Context(
        folder=Path(),
        mirrors=tuple(Path(folder).expanduser() for folder in mirror_folders(arguments.mirrors)),
        downloads=Path(arguments.downloads).expanduser(),
        device=arguments.device,
        threads=arguments.threads,
        checkpoint_seconds=arguments.checkpoint_seconds,
    )
    tasks = read_document(arguments.tasks)["tasks"]
    # `take_gpu` hides the other GPUs, and a fresh process must choose among all of them again.
    environment = dict(os.environ)
    _gpu = None if machine.device == "cpu" or on_cluster() else take_gpu(local_gpus())
    outcome = run_tasks(tasks[arguments.skip :], machine, str(arguments.log), report)
    if outcome.left:
        tried = str(len(tasks) - outcome.left)
        sys.stdout.flush()
        os.dup2(console().fileno(), 2)
        # Unlike a child, this frees the GPU, and still gets the signals that are sent to the job.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:], "--skip", tried], environment)
    if outcome.failed or arguments.skip:
        return 1
    write_document(arguments.receipt, {"results": [task["folder"] for task in tasks]})
    return 0


if __name__ == "__main__":
    collect_garbage_rarely()
    given = parse()
    sys.exit(run_logged(lambda: run_job(given), given.log, str(given.tasks.parent)))
