"""Which results a step was made from. A digest cannot tell: a run that is deleted and redone keeps its digest."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from gmulab.engine.paths import RECORD


def signature(folders: Iterable[str], earlier: Iterable[str]) -> str:
    """A hash of the records in the task `folders`, as they are now, and of the `earlier` steps' signatures."""
    digest = hashlib.sha256(" ".join(earlier).encode())
    for folder in folders:
        try:
            digest.update(Path(folder, RECORD).read_bytes())
        except OSError:
            digest.update(b"missing")
    return digest.hexdigest()
