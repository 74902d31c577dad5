"""Locks that go when their process dies, unlike Snakemake's own."""

import os
import time
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from gmulab.errors import GmulabError, is_full_disk
from gmulab.storage import digest_of


def try_lock(name: str, wait: bool = False) -> BaseFileLock | None:
    """The project's lock `name`, held for as long as it is referenced, or None if another process has it."""
    elsewhere = os.environ.get("GMULAB_LOCKS")
    path = Path(elsewhere, digest_of(str(Path.cwd())), name, "lock") if elsewhere else Path(".gmulab", name, "lock")
    lock = FileLock(path, thread_local=False, fallback_to_soft=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=wait)
    except Timeout:
        return None
    except (OSError, NotImplementedError) as error:
        if is_full_disk(error):
            raise
        raise GmulabError(
            f"{path} cannot be locked ({error}), as happens on some NFS and Lustre mounts. "
            "Set GMULAB_LOCKS to a folder on a local disk, and start Snakemake from one machine only."
        ) from None
    return lock


def busy_message(scale: str) -> str:
    return f"another Snakemake or gmulab is working on the {scale} scale in this folder. Wait for it, or stop it."


def take_gpu(gpus: Sequence[str]) -> BaseFileLock | None:
    """Wait for one of a workstation's `gpus`, which Snakemake only counts, and hide the others from CUDA."""
    for index, gpu in cycle(enumerate(gpus)):
        lock = try_lock(f"gpus/{index}")
        if lock:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
            return lock
        time.sleep(0.05)
    return None  # There are no GPUs.


def task_lock(digest: str) -> BaseFileLock | None:
    """Keep a second job off a task, as when a run is asked for by its path and also as a part of its study."""
    try:
        return try_lock(f"tasks/{digest}", wait=True)
    except GmulabError:
        return None  # A compute node may lack the locks that the login node has.
