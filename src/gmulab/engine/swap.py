"""Changing several files of a folder in one step, by swapping it for a changed copy."""

import ctypes
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from gmulab.engine.records import link
from gmulab.storage import write_text

_AT_FDCWD = -100
_RENAME_EXCHANGE = 2


def write_together(folder: Path, texts: Mapping[str, str]) -> None:
    """Write all of `texts`, by their paths in `folder`, or else none. The caller must be the only writer."""
    recover(folder)
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    copy = folder.with_name(f".partial-{folder.name}")
    for leftover in (copy, _previous(folder)):
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        _link_tree(folder, copy)
        for name, text in texts.items():
            write_text(copy / name, text)
        if not _exchange(folder, copy):
            folder.rename(_previous(folder))
            copy.rename(folder)
            _previous(folder).rename(copy)
    finally:
        recover(folder)
        shutil.rmtree(copy, ignore_errors=True)


def recover(folder: Path) -> None:
    """Put `folder` back if a writer was killed between the two renames that some file systems need."""
    folder = folder.resolve()
    if not folder.exists() and _previous(folder).exists():
        _previous(folder).rename(folder)


def _previous(folder: Path) -> Path:
    return folder.with_name(f".previous-{folder.name}")


def _link_tree(source: Path, target: Path) -> None:
    # `shutil.copytree` would hide a full disk in an error of its own.
    target.mkdir()
    shutil.copymode(source, target)
    for path in source.iterdir():
        if path.is_symlink():
            (target / path.name).symlink_to(path.readlink())
        elif path.is_dir():
            _link_tree(path, target / path.name)
        else:
            link(path, target / path.name)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders with no moment at which either is absent. Only Linux can, and not on NFS."""
    system = ctypes.CDLL(None)
    if not hasattr(system, "renameat2"):
        return False
    return system.renameat2(_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _RENAME_EXCHANGE) == 0
