"""Atomic writes, versioned JSON and hashes. A file under its final name is always whole."""

import errno
import hashlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gmulab.errors import NO_ROOM, GmulabError, is_full_disk
from gmulab.permissions import close, closed_bits

FORMAT_VERSION = 1
# Messages that mean a full disk, each with its error number. safetensors and shutil repeat the operating system's
# message. numpy has a message of its own for when it cannot reserve a large file.
_FULL_DISK_WORDS = {
    **{os.strerror(number): number for number in NO_ROOM},
    "Not enough free space": errno.ENOSPC,
}


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, with the same suffix, that replaces `path` if the block succeeds.

    The new file is no more widely readable than the one that it replaces. A full disk raises the system's OSError,
    whichever library was writing.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    closed = closed_bits(path, partial) if path.is_file() else 0
    try:
        if closed:
            partial.touch(0o666 & ~closed)
        yield partial
        # Some libraries replace the file that they are given, which loses its permissions, so we set them again.
        close(partial, closed)
        partial.replace(path)
    except Exception as error:
        if not is_full_disk(error):
            _raise_if_full(error, partial)
        raise
    finally:
        partial.unlink(missing_ok=True)


def _raise_if_full(error: Exception, partial: Path) -> None:
    """Raise the operating system's OSError if a full disk caused `error`, which was raised while writing `partial`."""
    number = full_disk_number(str(error))
    if number:
        raise OSError(number, os.strerror(number), str(partial)) from error
    # torch.save gives no cause, nor does numpy for a smaller file, so see whether the file can still grow.
    try:
        with partial.open("ab") as file:
            file.write(bytes(1 << 16))
    except OSError as refusal:
        if is_full_disk(refusal):
            raise refusal from error


def full_disk_number(text: str) -> int | None:
    """The system's error number, if `text` says that there was no room to write."""
    return next((number for words, number in _FULL_DISK_WORDS.items() if words in text), None)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_document(path: Path, content: Mapping[str, Any], indent: int | None = 1) -> None:
    """Store `content` as JSON, with the format version."""
    write_text(path, document_text(content, indent))


def document_text(content: Mapping[str, Any], indent: int | None = 1) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **content}, indent=indent) + "\n"


def read_document(path: Path) -> dict[str, Any]:
    """Read what `write_document` stored."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise GmulabError(f"{path} cannot be read ({error}). Restore it, or delete it to have it rebuilt.") from error
    check_version(content.get("format_version") if isinstance(content, dict) else None, path)
    return content


def check_version(version: object, path: Path, latest: int = FORMAT_VERSION) -> None:
    if not isinstance(version, int):
        raise GmulabError(f"{path} has no format version, so gmulab did not write it. Delete it to have it rebuilt.")
    if version > latest:
        raise GmulabError(f"{path} has format version {version}, and this gmulab reads up to {latest}. Upgrade gmulab.")


def file_hash(path: str | Path, algorithm: str = "sha256") -> str:
    with Path(path).open("rb") as file:
        # Some sources publish only MD5, which a machine in FIPS mode refuses unless it is told so.
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:12]


def digest_of(*content: object) -> str:
    """Twelve hexadecimal digits that stand for the JSON `content`."""
    return text_digest(json.dumps(content, sort_keys=True))
