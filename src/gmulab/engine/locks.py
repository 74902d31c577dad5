"""Locks that go when their process dies, unlike Snakemake's own."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from gmulab.errors import GmulabError, is_full_disk
from gmulab.storage import digest_of


def try_lock(name: str) -> BaseFileLock | None:
    """The project's lock `name`, held for as long as it is referenced, or None if another process has it."""
    elsewhere = os.environ.get("GMULAB_LOCKS")
    path = Path(elsewhere, digest_of(str(Path.cwd())), name, "lock") if elsewhere else Path(".gmulab", name, "lock")
    lock = FileLock(path, thread_local=False, fallback_to_soft=False)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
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


@contextmanager
def first_free(names: Sequence[str]) -> Iterator[int]:
    """Wait for one of the locks `names`, and hold it. Yields its index."""
    for index, name in cycle(enumerate(names)):
        if lock := try_lock(name):
            try:
                yield index
            finally:
                lock.release()
            return
        time.sleep(0.05)


@contextmanager
def one_gpu(gpus: Sequence[str]) -> Iterator[str]:
    """Wait for one of a workstation's `gpus`, which Snakemake only counts, and hide the others from CUDA."""
    with first_free([f"gpus/{index}" for index in range(len(gpus))]) as index:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[index]
        yield gpus[index]


@contextmanager
def task_lock(digest: str) -> Iterator[None]:
    """Keep a second job off a task, as when a run is asked for by its path and also as a part of its study."""
    with ExitStack() as held:
        # A compute node may lack the locks that the login node has.
        with suppress(GmulabError):
            held.enter_context(first_free([f"tasks/{digest}"]))
        yield
