"""A checksum of a user's file or folder, by which an edit to it is noticed. Planning uses it, so it stays light."""

import hashlib
import os
from pathlib import Path

from gmulab.errors import GmulabError


def checksum(path: Path) -> str:
    """A SHA-256 of a file's contents, or of the names and contents of a folder's visible files."""
    if not path.exists():
        raise GmulabError(f"{path} does not exist. Check the path; a relative one starts from {Path.cwd()}.")
    if not path.is_dir():
        return _of_file(path)
    digest = hashlib.sha256()
    for parent, subfolders, names in os.walk(path, followlinks=True):
        # Class folders may be links. Deeper links are not read, and might lead in a circle.
        followed = (name for name in subfolders if parent == str(path) or not Path(parent, name).is_symlink())
        subfolders[:] = sorted(name for name in followed if not name.startswith("."))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            digest.update(os.fsencode(file.relative_to(path)) + (_of_file(file) if file.is_file() else "").encode())
    return digest.hexdigest()


def check_unchanged(path: Path, expected: str) -> None:
    if checksum(path) != expected:
        raise GmulabError(f"{path} has changed since this run was planned. Start the run again.")


def _of_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise GmulabError(f"{path} cannot be opened: {error.strerror}.") from None
