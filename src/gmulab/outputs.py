"""The --out of a command, which only one command may write at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from gmulab.data.listing import list_files
from gmulab.errors import GmulabError, is_full_disk
from gmulab.permissions import closed_bits, closing_new_files

LOCK = ".gmulab-lock"


@contextmanager
def claimed(out: Path, inputs: Iterable[Path], *, folder: bool) -> Iterator[None]:
    """Lock `out` against other commands. It is a folder if `folder` is set, and otherwise a file.

    Files that are created in the block are no more widely readable than `inputs`.
    """
    bits = 0
    for path in inputs:
        for each in _one_of_each_kind(path):
            bits |= closed_bits(each, out)
    lock_file = out / LOCK if folder else out.with_name(f"{LOCK}-{out.name}")
    lock = FileLock(lock_file, timeout=0)
    with closing_new_files(bits):
        try:
            lock_file.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise GmulabError(f"another command is writing to {out}. Wait for it, or choose another --out.") from None
        except OSError as error:
            if is_full_disk(error):
                raise
            what = "used as a folder" if folder else "written"
            raise GmulabError(f"--out {out} cannot be {what}: {error.strerror}. Choose another.") from None
        try:
            yield
        finally:
            lock_file.unlink(missing_ok=True)
            lock.release()


def _one_of_each_kind(path: Path) -> list[Path]:
    """`path` and, if it is a folder, enough of its files to cover all of their permissions.

    One file is kept for each combination of parent folder, mode and group.
    """
    if not path.is_dir():
        return [path]
    kinds = {}
    for name in list_files(path).files:
        file = path / name
        # Who can read a symbolic link's target depends on the folders around the target.
        place = file.resolve().parent if file.is_symlink() else file.parent
        status = file.stat()
        kinds[place, status.st_mode, status.st_gid] = file
    return [path, *kinds.values()]
