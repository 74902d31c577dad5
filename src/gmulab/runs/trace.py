"""From a figure or a row of metrics to the runs behind it. It reads what is on disk, whatever config/ says by now."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from gmulab.engine.metrics import read_provenance, read_rows, row_sources
from gmulab.engine.paths import METRICS, PROVENANCE, caption_file
from gmulab.engine.records import Record, read_record, source_folders
from gmulab.errors import GmulabError, did_you_mean
from gmulab.storage import read_document

Row = dict[str, str]
# The columns by which a table's or figure's numbers tell which rows of metrics they came from.
_KEYS = ("dataset", "experiment", "model")


def trace(path: Path, lines: Sequence[int] = (), where: Mapping[str, str] = MappingProxyType({})) -> Iterator[str]:
    """The account of the figure or the metrics at `path`, narrowed to `lines` of the file and to rows `where`."""
    if not path.is_file():
        raise GmulabError(f"{path} is not a file. Give a table or figure in figures/, or a metrics.csv in results/.")
    above = (each.parent for each in path.absolute().parents if each.name in ("figures", "results"))
    root = Path(os.path.relpath(next(above, Path.cwd())))
    if lines and path.name != METRICS:
        raise GmulabError("--line counts the lines of a metrics.csv. For other files, give COLUMN=VALUE.")
    if path.name == METRICS or (path.parent / PROVENANCE).is_file():
        yield from _study(root, path.parent, lines, where, [])
        return
    scale = path.absolute().parent.name
    caption = root / caption_file(scale, path.stem)
    if not caption.is_file():
        raise GmulabError(f"{path} is neither a table or figure that gmulab drew, nor a study's {METRICS}.")
    drawn = read_document(caption)
    for folder in drawn.get("inputs", {}).values():
        yield from _task(root, folder, set(), "drawn from")
    if drawn.get("study"):
        shown = read_rows(path.with_suffix(".csv"))
        yield from _study(root, root / "results" / scale / drawn["study"], (), where, shown)
    else:
        yield f"{path} may draw on any study. Trace one of these for its runs."
        for file in sorted((root / "results" / scale).glob(f"*/{METRICS}")):
            yield _origin(file.parent, read_provenance(file.parent))


def _study(root: Path, folder: Path, lines: Sequence[int], where: Mapping[str, str], shown: list[Row]) -> Iterator[str]:
    provenance = read_provenance(folder)
    rows = read_rows(folder / METRICS)
    chosen = dict(enumerate(rows, 2))
    absent = set(lines) - chosen.keys()
    if absent:
        raise GmulabError(
            f"{folder / METRICS} has results on lines 2 to {len(rows) + 1}, and none on line {min(absent)}."
        )
    chosen = {line: chosen[line] for line in lines or chosen}
    for key in _KEYS:
        values = {row.get(key) for row in shown}
        chosen = {line: row for line, row in chosen.items() if row.get(key, "") in values - {""}} or chosen
    for key, value in where.items() if chosen else ():
        if key not in rows[0]:
            raise GmulabError(f'{folder / METRICS} has no column "{key}"{did_you_mean(key, rows[0])}')
        known = {row[key] for row in chosen.values()}
        chosen = {line: row for line, row in chosen.items() if row[key] == value}
        if not chosen:
            raise GmulabError(f'no such row has the {key} "{value}"{did_you_mean(value, known)}')

    yield _origin(folder, provenance)
    sources = row_sources(provenance, len(rows))
    by_task: dict[str, list[int]] = {}
    for line in chosen:
        if sources[line - 2]:
            by_task.setdefault(sources[line - 2], []).append(line)
    if not any((root / source).is_dir() for source in by_task):
        absence = "The runs themselves are not in this folder."
        if lines or where:
            # The settings are long, and would bury the rows that were asked for.
            yield f"{absence} The study's settings are in {folder / PROVENANCE}."
        else:
            yield f"{absence} The study's settings were {json.dumps(provenance['settings'])}"
            yield f"To list some of the {len(chosen):,} scores, add COLUMN=VALUE for any column of {METRICS}."
            return
    seen: set[str] = set()
    for source, numbers in by_task.items():
        yield ""
        yield from (f"line {line}: " + ", ".join(f"{k}={v}" for k, v in chosen[line].items() if v) for line in numbers)
        yield from _task(root, source, seen, "measured in")


def _origin(folder: Path, provenance: Mapping[str, Any]) -> str:
    commits = ", ".join(provenance["commits"]) or "none, as it ran outside a checkout"
    count = provenance.get("kept")
    kept = f" {count} of its results were kept across edits to the code." if count else ""
    return f"{folder / METRICS} was run at the scale {provenance['scale']}. Commits: {commits}.{kept}"


def _task(root: Path, folder: str, seen: set[str], role: str, indent: str = "  ") -> Iterator[str]:
    record = read_record(root / folder)
    yield f"{indent}{role}: {root / folder}" + (" (see above)" if folder in seen else "" if record else " (not here)")
    if record and folder not in seen:
        seen.add(folder)
        yield from (f"{indent}  {fact}" for fact in _facts(record))
        for inner, source in source_folders(record).items():
            yield from _task(root, source, seen, inner.partition("/")[0], f"{indent}  ")


def _facts(record: Record) -> Iterator[str]:
    yield f"settings: {record['function']} {json.dumps(record['params'])}"
    for role, generated in record["generated"].items():
        yield f"{role}, made on demand: {generated['function']} {json.dumps(generated['params'])}"
    if record["notes"].get("data_digest"):
        yield f"SHA-256 of the training data: {record['notes']['data_digest']}"
    commit = record["commit"] or f"none (gmulab {record['versions']['gmulab']})"
    yield f"commit: {commit}, finished {record['finished']} on {record['notes'].get('device', 'cpu')}"
    for note in record.get("kept", []):
        across = ", ".join(note["changed"]) or "a new release"
        yield f"kept by `gmulab keep` on {note['on']}, from {note['from']}, across: {across}"
