"""Keeping what is written as private as what it was made from, and as the file that it replaces."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def closed_bits(source: Path, out: Path) -> int:
    """The permission bits that `out` must lack, so that nobody can read it who cannot read `source`."""
    source = source.resolve()
    out = out.resolve()
    # A folder that contains both `source` and `out` restricts access to both equally, so it can be ignored.
    guards = [source, *(folder for folder in source.parents if folder not in out.parents)]
    group = _group_of_new_files(out)
    closed = 0
    for guard in guards:
        status = guard.stat()
        needed = stat.S_IXOTH if stat.S_ISDIR(status.st_mode) else stat.S_IROTH
        open_to_others = status.st_mode & needed
        # If `guard` belongs to another group than `out` will, we judge `out`'s group by the bits for "others".
        open_to_group = status.st_mode & (needed << 3) if status.st_gid == group else open_to_others
        if not open_to_others:
            closed |= stat.S_IRWXO
        if not open_to_group:
            closed |= stat.S_IRWXG
    return closed


def close(path: Path, bits: int) -> None:
    """Take the permission `bits` away from `path`."""
    mode = stat.S_IMODE(path.stat().st_mode)
    if mode & bits:
        path.chmod(mode & ~bits)


def closed_now() -> int:
    """The permission bits that new files lack."""
    # The only way to read the mask is to set it.
    mask = os.umask(0o077)
    os.umask(mask)
    return mask


@contextmanager
def closing_new_files(bits: int) -> Iterator[None]:
    """Files that this process and its children create in the block lack the permission `bits`."""
    usual = os.umask(closed_now() | bits)
    try:
        yield
    finally:
        os.umask(usual)


def _group_of_new_files(out: Path) -> int:
    folder = next(folder for folder in (out, *out.parents) if folder.is_dir()).stat()
    return folder.st_gid if folder.st_mode & stat.S_ISGID else os.getegid()
