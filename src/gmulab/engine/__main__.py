"""Carry out the tasks that a job's description lists, skipping those that are finished."""

import argparse
import gc
import os
import sys
from contextlib import nullcontext
from pathlib import Path

from gmulab.engine.locks import one_gpu
from gmulab.engine.logs import logging_to
from gmulab.engine.resources import local_gpus, mirror_folders, on_cluster, thread_limits
from gmulab.storage import read_document, write_document


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m gmulab.engine", description=__doc__)
    parser.set_defaults(threads=1, device="cpu", checkpoint_seconds=300, mirrors=[], downloads="downloads")
    verbs = parser.add_subparsers(required=True)
    for name in ("fetch", "corrupt", "train", "evaluate", "measure"):
        verb = verbs.add_parser(name, argument_default=argparse.SUPPRESS)
        verb.add_argument("tasks", type=Path)
        verb.add_argument("--receipt", type=Path, required=True)
        verb.add_argument("--log", type=Path, required=True)
        verb.add_argument("--threads", type=int)
        verb.add_argument("--last", type=int, default=0, help="Only this many tasks are left, after one that failed.")
        if name == "fetch":
            verb.add_argument("--downloads")
            verb.add_argument("--mirrors", nargs="*")
        elif name != "corrupt":
            verb.add_argument("--device")
        if name == "train":
            verb.add_argument("--checkpoint-seconds", type=float)
    return parser.parse_args()


def main() -> int:
    arguments = parse()
    os.environ.update(thread_limits(arguments.threads))
    # Numerical libraries read their thread count as they load, so they are imported only now.
    from gmulab.data.context import Context
    from gmulab.engine.job import run_tasks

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
    with logging_to(arguments.log, str(arguments.tasks.parent)) as complain:
        tasks = read_document(arguments.tasks)["tasks"]
        chosen = tasks[-arguments.last :] if arguments.last else tasks
        with one_gpu(shared_gpus) if shared_gpus else nullcontext():
            outcome = run_tasks(chosen, machine, str(arguments.log), complain)
        if not outcome.failed and not arguments.last:
            write_document(arguments.receipt, {"results": [task["folder"] for task in tasks]})
            return 0
    if outcome.left:
        # Unlike a child, this frees the GPU, and still gets the signals that are sent to the job.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:], "--last", str(outcome.left)], environment)
    return 1


if __name__ == "__main__":
    # Collecting garbage while torch loads, and tearing it down at exit, would add half again to a short job.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)
