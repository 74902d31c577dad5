"""The folder that --out names: whether it may be used, and what becomes of the comparison that it holds."""

import json
from itertools import count
from pathlib import Path

from gmulab.data.tables.typed_formats import parquet_parts
from gmulab.deploy.bundle import FILE, Bundle
from gmulab.errors import GmulabError
from gmulab.permissions import close, closed_now
from gmulab.storage import read_document, write_document

MARKER = "compare.json"
WORK = "work"
EARLIER = "earlier"
# `set_aside` moves these in order. The models go first, so that an interruption cannot leave the old models in place
# for use with different data.
RESULTS = (FILE, "metrics.csv", "index.html")


def check_folder(out: Path, data: Path) -> None:
    if data.is_dir() and out.resolve().is_relative_to(data.resolve()):
        kind = "table's" if parquet_parts(data) else "image"
        raise GmulabError(f"--out {out} is inside the {kind} folder, where it would count as data. Choose another.")
    taken = [name for name in (MARKER, *RESULTS, WORK) if (out / name).exists()]
    if _is_ours(out):
        read_document(out / MARKER)  # Refuses a later version's folder.
    elif taken:
        raise GmulabError(
            f"{out} has {' and '.join(taken)}, which gmulab did not write. Choose another folder for --out."
        )
    for name in (*RESULTS, WORK):
        if data.resolve().is_relative_to((out / name).resolve()):
            raise GmulabError(f"the comparison would replace {data}, since it writes {out / name}. Change --out.")


def mark(out: Path) -> None:
    """Mark `out` as ours, so that a later run knows that it may use what is there."""
    write_document(out / MARKER, {})
    (out / WORK).mkdir(exist_ok=True)
    # The work folder holds copies of the data. The user may have made the data private since an earlier run, so the
    # folder's permissions are tightened to match.
    close(out / WORK, closed_now())


def set_aside(out: Path, source: str) -> Path | None:
    """Move the results in `out` to a new folder under "earlier", and return that folder.

    `source` is the hash of this comparison's data and settings. If the results have the same hash, or there are none,
    nothing moves and None is returned.
    """
    present = [out / name for name in RESULTS if (out / name).exists()]
    if not present or _source_of(out) == source:
        return None
    folders = (out / EARLIER / str(number) for number in count(1))
    folder = next(folder for folder in folders if not folder.exists())
    folder.mkdir(parents=True)
    for path in present:
        path.rename(folder / path.name)
    return folder


def _source_of(out: Path) -> str | None:
    try:
        return Bundle.load(out).source
    except GmulabError:
        return None


def _is_ours(out: Path) -> bool:
    """Whether gmulab wrote the compare.json in `out`.

    A format version is not proof enough, because a user's own file of that name may have one too.
    """
    try:
        content = json.loads((out / MARKER).read_bytes())
    except (OSError, ValueError):
        return False
    versioned = isinstance(content, dict) and isinstance(content.get("format_version"), int)
    return versioned and (len(content) == 1 or (out / WORK / "config").is_dir())
