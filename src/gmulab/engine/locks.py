"""One writer at a time for each scale. Unlike Snakemake's own lock, this one goes when its process dies."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from gmulab.engine.paths import state_folder


def try_lock(scale: str) -> BaseFileLock | None:
    """The scale's lock, held for as long as it is referenced, or None if another process has it."""
    folder = Path(state_folder(scale))
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        return None
    return lock


def busy_message(scale: str) -> str:
    return f"another Snakemake is working on the {scale} scale in this folder. Wait for it, or stop it."
