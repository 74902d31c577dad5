"""OpenML tasks: from a mirror folder, else from an earlier download, else downloaded once under a lock."""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from gmulab.data.download import content_hash, find_in_mirrors
from gmulab.data.tables.formats import is_gzipped, read_cells
from gmulab.data.tables.options import OFFICIAL, UNVERIFIED, OpenmlTask, ReadOptions, fold
from gmulab.data.tables.table import ParsedTable, build_table, reading
from gmulab.errors import GmulabError
from gmulab.storage import read_document

TIMEOUT_SECONDS = 900


def read_task(
    task: OpenmlTask, options: ReadOptions, mirrors: Sequence[Path], downloads: Path, *, screen: bool = True
) -> tuple[ParsedTable, str]:
    """The task's table, and whether it came from OpenML's own file or another copy."""
    stem = task.mirror or f"openml_task_{task.task_id}"
    faults = []
    for path in (path for suffix in (".arff.gz", ".arff") for path in find_in_mirrors(stem + suffix, mirrors)):
        try:
            table = _read(path, task, options, screen)
        except WrongCopy as error:
            faults.append(str(error))
            continue
        md5 = content_hash(path, "md5", unpack=is_gzipped(path))
        return table, OFFICIAL if md5 == task.md5 else UNVERIFIED

    folder = downloads / "openml" / f"task_{task.task_id}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():  # Another job may have fetched it while this one waited.
                try:
                    fetched = _download(task.task_id, Path(scratch))
                    _check_download(fetched, task)
                except GmulabError as error:
                    tried = "".join(f"\n  {fault}" for fault in [*faults, f"OpenML: {error}"])
                    remedy = f"Put {stem}.arff or {stem}.arff.gz under a folder listed in GMULAB_MIRRORS."
                    raise GmulabError(f"cannot get OpenML task {task.task_id}:{tried}\n{remedy}") from None
                fetched.rename(folder)
    try:
        return _read_download(folder, task, options, screen), OFFICIAL
    except WrongCopy as error:
        raise GmulabError(f"{error} Delete {folder} to have it downloaded again.") from None


class WrongCopy(GmulabError):
    """A file that is damaged, or is not the task's."""


def _download(task_id: int, scratch: Path) -> Path:
    timeout = float(os.environ.get("GMULAB_OPENML_TIMEOUT", TIMEOUT_SECONDS))
    command = [sys.executable, "-m", "gmulab.data.tables.openml_client", str(task_id), str(scratch)]
    try:
        client = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=timeout)
    except subprocess.TimeoutExpired:
        raise GmulabError(f"no complete answer in {timeout:g} seconds (GMULAB_OPENML_TIMEOUT allows more)") from None
    if client.returncode:
        # What follows the last frame of a traceback is the client's own message.
        lines = client.stderr.strip().splitlines()
        last_frame = max((number for number, line in enumerate(lines) if line.startswith(" ")), default=-2)
        raise GmulabError(" ".join(lines[last_frame + 1 :] or lines[-1:])[:500])
    fetched = scratch / "task"
    fetched.mkdir()
    (scratch / "task.json").rename(fetched / "task.json")
    # Gzip's checksum will show if the stored file is ever cut short.
    with (scratch / "dataset.arff").open("rb") as plain, gzip.open(fetched / "dataset.arff.gz", "wb", 6) as zipped:
        shutil.copyfileobj(plain, zipped)
    return fetched


def _check_download(folder: Path, task: OpenmlTask) -> None:
    if task.shape or task.shares:
        _read_download(folder, task, ReadOptions(), screen=False)


def _read_download(folder: Path, task: OpenmlTask, options: ReadOptions, screen: bool) -> ParsedTable:
    """Read a download with OpenML's target, kind of task and ignored columns. `options` can set the first two."""
    described = read_document(folder / "task.json")
    if options.target is None or fold(options.target) == fold(described["target"]):
        # The task.json of an older download has no key "problem".
        problem = options.problem or described.get("problem")
        options = options.model_copy(update={"target": described["target"], "problem": problem})
    return _read(folder / "dataset.arff.gz", task, options, screen, described["ignored"])


def _read(path: Path, task: OpenmlTask, options: ReadOptions, screen: bool, ignored: Sequence[str] = ()) -> ParsedTable:
    try:
        with reading(path):
            cells = read_cells(path, options)
    except GmulabError as error:
        raise WrongCopy(str(error)) from None
    names = list(cells.columns)
    if task.shape:
        _expect(path, "rows", len(cells.lines), task.shape[0])
        _expect(path, "columns", len(names), task.shape[1])
    usual = next((name for name in names if fold(name) in ("class", "target")), names[-1])
    target = options.target or usual
    # OpenML's ignored columns can include names that the file lacks, and one entry can hold several names.
    unwanted = {fold(name) for entry in ignored for name in (entry, *entry.split(","))} - {fold(target)}
    left_out = [*names[: task.ignored], *(name for name in names if fold(name) in unwanted)]
    update = {"target": target, "drop": (*left_out, *options.drop)}
    with reading(path):
        table = build_table(cells, options.model_copy(update=update), screen=screen)
    shares = 100 * table.target.values.value_counts() / len(table.target.values)
    found = (round(float(shares.max()), 2), round(float(shares.min()), 2))
    if task.shares and options.target in (None, usual) and not np.allclose(found, task.shares, rtol=0, atol=0.011):
        _expect(path, f'as the largest and smallest percentage in a class of "{table.target.name}"', found, task.shares)
    return table


def _expect(path: Path, what: str, found: object, expected: object) -> None:
    if found != expected:
        raise WrongCopy(f"{path} has {found} {what}, but the task has {expected}.")
