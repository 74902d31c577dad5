"""The comparison from start to finish."""

import json
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from gmulab.compare.intake import Intake, take_in
from gmulab.compare.outputs import write_results
from gmulab.compare.splits import splitting
from gmulab.compare.study import metrics_of
from gmulab.compare.tables import BY_DEFAULT
from gmulab.compare.workspace import absolute_mirrors, prepare, run_snakemake, usual_settings
from gmulab.data.account import account_text, printable
from gmulab.data.storage import read_document, write_document
from gmulab.data.tabular.typed_formats import parquet_parts
from gmulab.deploy.bundle import FILE
from gmulab.engine.status import StudyStatus, duration
from gmulab.engine.task import Task
from gmulab.errors import GmulabError
from gmulab.seeds import seeds_of

MARKER, WORK = "compare.json", "work"


def run(
    data: str,
    out: Path | None,
    reading: Mapping[str, Any],
    *,
    metric: str | None,
    seeds: int | None,
    epochs: int | None,
    width: int | None,
    cores: int | None,
    read_only: bool,
) -> None:
    if width and width % 4:
        raise GmulabError(f"--width must be a multiple of 4, one share for each order of GMU, not {width}.")
    if metric in BY_DEFAULT["regression"]:
        reading = {"problem": "regression", **reading}
    if out is None and not read_only:
        raise GmulabError("name a folder for the results with --out, or add --read-only to see what would be read.")
    if out:
        _check_folder(out, Path(data))
        if data.startswith("openml:"):
            _claim(out)  # Its download is kept there.
    with nullcontext(out.absolute() / WORK / "downloads") if out else tempfile.TemporaryDirectory() as downloads:
        intake = take_in(data, reading, absolute_mirrors(), Path(downloads))
    print(account_text(intake.read), *_warnings(intake), sep="\n")

    settings: dict[str, Any] = {"seeds": seeds, "epochs": epochs, "metric": metric}
    settings = {key: value for key, value in settings.items() if value}
    if width:
        settings |= {"tables": {"width": width}, "images": {"width": width}}
    chosen = usual_settings() | settings
    metric = metrics_of(chosen.get("metric"), regression=not intake.labels)[0]
    seed_list, how = splitting(intake, seeds_of(chosen["seeds"]), metric)
    settings |= {"seeds": list(seed_list)} if len(seed_list) < len(seeds_of(chosen["seeds"])) else {}
    print(printable(how))
    if out is None or read_only:
        return

    _claim(out)
    try:
        with FileLock((work := out.absolute() / WORK) / "lock", timeout=0):
            status = prepare(work, intake.entry, settings)
            print(f"\n{_outlook(status)}")
            run_snakemake(work, cores)
            write_results(out, data, intake, metric, how, [*status.done, *_left(status)])
    except Timeout:
        raise GmulabError(f"another comparison is running in {out}. Wait for it, or choose another --out.") from None
    if warnings := _warnings(intake):
        print("", *warnings, sep="\n")


def _warnings(intake: Intake) -> list[str]:
    return [printable(f"Warning: {warning}") for warning in intake.read["warnings"]]


def _check_folder(out: Path, data: Path) -> None:
    if data.is_dir() and out.resolve().is_relative_to(data.resolve()):
        kind = "table's" if parquet_parts(data) else "image"
        raise GmulabError(f"--out {out} is inside the {kind} folder, where it would count as data. Choose another.")
    if _is_ours(out):
        read_document(out / MARKER)  # Refuses a later version's folder.
    elif taken := [name for name in (MARKER, "metrics.csv", "index.html", FILE, WORK) if (out / name).exists()]:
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


def _left(status: StudyStatus) -> list[Task]:
    return [*status.to_do, *(task for task, _, _ in status.failed)]


def _outlook(status: StudyStatus) -> str:
    done, to_do = (sum(task.rule == "train" for task in tasks) for tasks in (status.done, _left(status)))
    if not to_do:
        return f"All {done} networks are already trained."
    time = duration(status.seconds_left()[0])
    kept = f" ({done} more are done)" if done else ""
    return f"Training {to_do} networks{kept}: very roughly {time} on one core. --seeds and --epochs bound the work."
