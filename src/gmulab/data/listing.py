"""Listing the files under a user's folder, so that the readers and the checksum see the same files.

Planning imports this module, so avoid slow imports here.
"""

import os
import unicodedata
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from gmulab.errors import GmulabError

MOST_ENTRIES = 2_000_000
SYSTEM_FILES = ("__macosx", "thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Listing:
    """What a folder holds. Every name is a path from that folder, with "/" between its parts."""

    files: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def list_files(folder: Path) -> Listing:
    """The visible files under `folder`, in a fixed order, and the reason for each entry that is left out.

    Links are followed, but no folder is entered twice.
    """
    listing = Listing()
    entered: dict[Path, str] = {}
    count = 0
    # Each queued folder carries the resolved paths of the folders that lead to it, ending with its own. They reveal a
    # link that loops back.
    waiting = deque([("", [folder.resolve()])])
    while waiting:
        prefix, trail = waiting.popleft()
        name = prefix.removesuffix("/")
        real = trail[-1]
        if any(earlier.is_relative_to(real) for earlier in trail[:-1]):
            listing.left_out[name] = "a link to a folder that contains it"
            continue
        if real in entered:
            listing.left_out[name] = f"the same folder as {as_text(entered[real])}"
            continue
        entered[real] = name
        try:
            entries = _visible_entries(real, MOST_ENTRIES - count, folder)
        except OSError as error:
            if not name:
                raise GmulabError(f"{folder} cannot be opened as a folder: {error.strerror}. Check the path.") from None
            listing.left_out[name] = f"cannot be opened ({error.strerror})"
            continue
        count += len(entries)
        listing.folders.extend([name] if name else [])
        for entry in entries:
            # For a link that leads to itself, os.path returns False, where the entry's own methods would raise.
            if entry.is_file(follow_symlinks=False) or os.path.isfile(entry):  # noqa: PTH113
                listing.files.append(prefix + entry.name)
            elif os.path.isdir(entry):  # noqa: PTH112
                # Links go last, so that a folder that is reached in two ways keeps its own name.
                put = waiting.append if entry.is_symlink() else waiting.appendleft
                put((f"{prefix}{entry.name}/", [*trail, Path(entry).resolve()]))
            else:
                listing.left_out[prefix + entry.name] = "a broken link" if entry.is_symlink() else "not a regular file"
    listing.files.sort(key=_files_before_subfolders)
    listing.folders.sort()
    return listing


def as_text(name: str | Path) -> str:
    """A file's name as text that can be stored, even if its bytes are not UTF-8."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode("utf-8", "backslashreplace"))


def _visible_entries(place: Path, most: int, top: Path) -> list[os.DirEntry[str]]:
    entries = []
    with os.scandir(place) as scan:
        for entry in scan:
            if not entry.name.startswith(".") and entry.name.lower() not in SYSTEM_FILES:
                entries.append(entry)
            if len(entries) > most:
                raise GmulabError(f"{top} is past the limit of {MOST_ENTRIES:,} files and folders. Give a part of it.")
    return sorted(entries, key=lambda entry: entry.name)


def _files_before_subfolders(name: str) -> str:
    """A sort key that puts a folder's files before its subfolders. The splits depend on this order: never change it."""
    parent, _, file = name.rpartition("/")
    return parent.replace("/", "\1") + "\0" + file
