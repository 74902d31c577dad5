"""Get a file from a mirror folder or a URL, and trust it only once it has been checked."""

import gzip
import hashlib
import os
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import sleep

from filelock import FileLock

from gmulab.data.transfer import Transfer, TransientError
from gmulab.errors import GmulabError, is_full_disk
from gmulab.storage import file_hash

UNPACKED = "gunzip-"
# Seconds before each retry. The series starts again whenever a download gets further than before.
WAITS = (1, 2, 4, 8)
# The most that a server's Retry-After can make us wait.
LONGEST_WAIT = 120


@dataclass(frozen=True)
class Remote:
    """A file, the URLs that serve it, and its checksums. The file must match at least one of them.

    A checksum reads "sha256:..." or "md5:...". With the prefix "gunzip-" it is that of the unpacked content, so a copy
    that was compressed differently passes. A .gz file with no known checksum must at least unpack to its end.
    """

    name: str
    urls: Sequence[str] = ()
    checksums: Sequence[str] = ()

    def fault(self, path: Path) -> str | None:
        """Why `path` is not this file, or None if it is."""
        try:
            if not self.checksums:
                content_hash(path, "sha256", unpack=self.name.endswith(".gz"))
                return None if path.stat().st_size else "it is empty"
            for checksum in self.checksums:
                algorithm, _, expected = checksum.removeprefix(UNPACKED).partition(":")
                if content_hash(path, algorithm, unpack=checksum.startswith(UNPACKED)) == expected:
                    return None
        except (OSError, EOFError, zlib.error) as error:
            return f"it cannot be read ({error})"
        return "its checksum is wrong"


def content_hash(path: Path, algorithm: str, *, unpack: bool) -> str:
    """The hash of the file, or with `unpack` of what gzip unpacks it to."""
    if not unpack:
        return file_hash(path, algorithm)
    with gzip.open(path) as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


def find_in_mirrors(name: str, mirrors: Sequence[Path]) -> Iterator[Path]:
    """Every file called `name` in the `mirrors` and their subfolders, in a fixed order. Links are followed."""
    visited = set()
    for mirror in mirrors:
        for folder, subfolders, files in os.walk(mirror, followlinks=True):
            real = Path(folder).resolve()
            if real in visited:
                subfolders.clear()
                continue
            visited.add(real)
            subfolders.sort()
            if name in files:
                yield Path(folder) / name


def fetch(remote: Remote, mirrors: Sequence[Path], folder: Path, *, timeout: float = 60) -> Path:
    """The checked file: a mirror's copy in place, else an earlier download in `folder`, else a new one.

    An attempt at a URL ends after `timeout` seconds of silence.
    """
    faults = [f"{mirror}: no such mirror folder" for mirror in mirrors if not Path(mirror).is_dir()]

    def passes(path: Path, origin: object) -> bool:
        fault = remote.fault(path)
        if fault:
            faults.append(f"{origin}: {fault}")
        return not fault

    # MNIST and Fashion-MNIST use the same file names, so a wrong checksum only means "keep looking".
    for path in find_in_mirrors(remote.name, mirrors):
        if passes(path, path):
            return path

    target = folder / remote.name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f".{remote.name}.lock"):
        if target.exists() and passes(target, target):
            return target
        failures = _download(remote, target, timeout)
        if failures is None:
            return target
        faults += failures

    tried = "".join(f"\n  {fault}" for fault in faults or ["it has no URL, and no mirror holds it"])
    raise GmulabError(
        f"cannot get {remote.name}:{tried}\nPut the file at {target}, or under a folder listed in GMULAB_MIRRORS."
    )


def _download(remote: Remote, target: Path, timeout: float) -> list[str] | None:
    """Try each URL in turn, and then retry those whose failure may be temporary.

    Returns None once a download succeeds, and otherwise the reason why each URL failed.
    """
    transfers = [Transfer(url, target) for url in remote.urls]
    hopeful = list(transfers)
    waits = iter(WAITS)
    failures: dict[str, Exception] = {}
    while hopeful:
        furthest = max(transfer.furthest for transfer in transfers)
        asked_wait = 0.0
        for transfer in list(hopeful):
            try:
                transfer.complete(remote.fault, timeout)
            except TransientError as error:
                failures[transfer.url] = error
                asked_wait = max(asked_wait, error.retry_after)
            except (OSError, ValueError) as error:  # the errors of requests are among these
                if is_full_disk(error):
                    raise
                failures[transfer.url] = error
                hopeful.remove(transfer)
            else:
                for other in transfers:
                    other.discard()
                print(f"saved {target} ({target.stat().st_size:,} bytes)", file=sys.stderr)
                return None
        if max(transfer.furthest for transfer in transfers) > furthest:
            waits = iter(WAITS)
        usual_wait = next(waits, None)
        if not hopeful or usual_wait is None:
            break
        wait = min(max(usual_wait, asked_wait), LONGEST_WAIT)
        print(f"{failures[hopeful[-1].url]}; trying again in {wait:g} s", file=sys.stderr)
        sleep(wait)
    return [f"{transfer.url}: {failures[transfer.url]}{transfer.give_up()}" for transfer in transfers]
