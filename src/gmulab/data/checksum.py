"""A checksum of a user's file or folder, by which an edit to it is noticed. Planning uses it, so it stays light."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from gmulab.data.listing import list_files
from gmulab.errors import GmulabError
from gmulab.storage import file_hash


def checksum(path: Path) -> str:
    """A SHA-256 of a file's contents, or of the names and contents of the files that a folder's reader is given."""
    if not path.exists():
        raise GmulabError(f"{path} does not exist. Check the path; a relative one starts from {Path.cwd()}.")
    if not path.is_dir():
        return _of_file(path)
    digest = hashlib.sha256()
    for name in list_files(path).files:
        digest.update(os.fsencode(name))
        # What to do about a file that cannot be opened is for the reader to say.
        with suppress(GmulabError):
            digest.update(_of_file(path / name).encode())
    return digest.hexdigest()


def check_unchanged(path: Path, expected: str) -> None:
    if checksum(path) != expected:
        raise GmulabError(f"{path} has changed since this run was planned. Start the run again.")


def _of_file(path: Path) -> str:
    try:
        return file_hash(path)
    except OSError as error:
        raise GmulabError(f"{path} cannot be opened: {error.strerror}.") from None
