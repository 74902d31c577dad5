"""A checksum of a user's file or folder, used to notice edits. Planning imports this, so avoid slow imports here."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from gmulab.data.listing import list_files
from gmulab.errors import GmulabError
from gmulab.storage import file_hash


def checksum(path: Path) -> str:
    """A SHA-256 of a file's contents or, for a folder, of the names and contents of the files in `list_files`."""
    if not path.exists():
        raise GmulabError(f"{path} does not exist. Check the path; a relative one starts from {Path.cwd()}.")
    if not path.is_dir():
        return _of_file(path)
    digest = hashlib.sha256()
    for name in list_files(path).files:
        digest.update(os.fsencode(name))
        # A file that cannot be opened counts by its name alone. The code that reads the folder will report it.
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
