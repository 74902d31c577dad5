"""The comparison from start to finish."""

import json
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gmulab.compare.intake import take_in
from gmulab.compare.workspace import SCALE, STUDY, absolute_mirrors, prepare, run_snakemake
from gmulab.data.account import account_text
from gmulab.data.frames import read_csv
from gmulab.data.storage import atomic, read_document, write_document, write_text
from gmulab.data.tabular.typed_formats import parquet_parts
from gmulab.engine.status import StudyStatus, duration
from gmulab.errors import GmulabError
from gmulab.report.pages import render, shown

MARKER, WORK = "compare.json", "work"
UNDECIDED = (
    "Indistinguishable does not mean equal: the true difference may lie anywhere in the interval. "
    "More splits narrow it a little, and more rows narrow it more."
)


def run(
    data: str,
    out: Path | None,
    reading: Mapping[str, Any],
    *,
    seeds: int | None,
    epochs: int | None,
    width: int | None,
    cores: int | None,
    read_only: bool,
) -> None:
    if width and width % 4:
        raise GmulabError(f"--width must be a multiple of 4, one share for each order of GMU, not {width}.")
    if out is None:
        if not read_only:
            raise GmulabError("name a folder for the results with --out, or add --read-only to see what would be read.")
        with tempfile.TemporaryDirectory() as downloads:
            print(account_text(take_in(data, reading, absolute_mirrors(), Path(downloads))[1]))
        return
    work = out.absolute() / WORK
    _check_folder(out, Path(data))
    if data.startswith("openml:"):
        _claim(out)  # Its download is kept there.
    entry, read = take_in(data, reading, absolute_mirrors(), work / "downloads")
    print(account_text(read))
    if read_only:
        return
    _claim(out)
    settings: dict[str, Any] = {key: value for key, value in (("seeds", seeds), ("epochs", epochs)) if value}
    if width:
        settings |= {"tables": {"width": width}, "images": {"width": width}}
    try:
        with FileLock(work / "lock", timeout=0):
            print(f"\n{_outlook(prepare(work, entry, settings))}")
            run_snakemake(work, cores)
            _report(out, data, read)
    except Timeout:
        raise GmulabError(f"another comparison is running in {out}. Wait for it, or choose another --out.") from None


def _check_folder(out: Path, data: Path) -> None:
    if data.is_dir() and out.resolve().is_relative_to(data.resolve()):
        kind = "table's" if parquet_parts(data) else "image"
        raise GmulabError(f"--out {out} is inside the {kind} folder, where it would count as data. Choose another.")
    if _is_ours(out):
        read_document(out / MARKER)  # Refuses a later version's folder.
    elif taken := [name for name in (MARKER, "metrics.csv", "index.html", WORK) if (out / name).exists()]:
        raise GmulabError(
            f"{out} has {' and '.join(taken)}, which gmulab did not write. Choose another folder for --out."
        )


def _is_ours(out: Path) -> bool:
    """Whether the marker in `out` is gmulab's. A user's file of the same name may have a format version too."""
    try:
        content = json.loads((out / MARKER).read_bytes())
    except (OSError, ValueError):
        return False
    versioned = isinstance(content, dict) and isinstance(content.get("format_version"), int)
    return versioned and (len(content) == 1 or (out / WORK / "config").is_dir())


def _claim(out: Path) -> None:
    """Mark `out` as ours, so that a later run knows that it may replace what is there."""
    try:
        write_document(out / MARKER, {})
        (out / WORK).mkdir(exist_ok=True)
    except OSError as error:
        raise GmulabError(f"--out {out} cannot be used as a folder: {error.strerror}. Choose another.") from None


def _outlook(status: StudyStatus) -> str:
    left = [*status.to_do, *(task for task, _, _ in status.failed)]
    done, to_do = (sum(task.rule == "train" for task in tasks) for tasks in (status.done, left))
    if not to_do:
        return f"All {done} networks are already trained."
    time = duration(status.seconds_left()[0])
    kept = f" ({done} more are done)" if done else ""
    return f"Training {to_do} networks{kept}: very roughly {time} on one core. --seeds and --epochs bound the work."


def _report(out: Path, data: str, read: Mapping[str, Any]) -> None:
    work = out / WORK
    table, figure = (shown(SCALE, name, work) for name in ("compare_scores", "compare_splits"))
    numbers = read_csv(work / "figures" / SCALE / "compare_scores.csv")
    verdicts = [sentence for sentence in numbers.get("sentence", []) if sentence]
    caveat = UNDECIDED if "indistinguishable" in list(numbers.get("verdict", [])) else ""
    with atomic(out / "metrics.csv") as partial:
        shutil.copyfile(work / "results" / SCALE / STUDY / "metrics.csv", partial)
    # A path's bytes need not be valid text.
    name = Path(data).absolute().name.encode("utf-8", "replace").decode()
    page = render("compare.html", name=name, read=read, verdicts=verdicts, caveat=caveat, artifacts=[table, figure])
    write_text(out / "index.html", page)
    scores = table["panels"][0]
    print("", _aligned([scores["header"], *scores["rows"]]), "", *verdicts, *[caveat] * bool(caveat), sep="\n")
    print(f"\nReport: {out / 'index.html'}\nEvery split's scores: {out / 'metrics.csv'}")


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
