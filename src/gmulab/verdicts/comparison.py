"""comparison.csv: each cell that the GMU paper prints, beside ours."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gmulab.config.load import EDITED
from gmulab.data.tables.options import UNVERIFIED
from gmulab.engine.metrics import largest_first, read_provenance, study_of
from gmulab.frames import read_csv, write_csv
from gmulab.report.grids import NOT_RUN
from gmulab.report.published import Counterpart, counterparts
from gmulab.report.published import published as printed_cells

MEASURED = "measured"
QUOTED = "quoted"
SAME = "as in the paper"
KEYS = ["dataset", "setting", "model", "metric"]
COLUMNS = [
    "table",
    *KEYS,
    "published",
    "status",
    "mean",
    "low",
    "high",
    "seeds",
    "difference",
    "protocol",
    "note",
    "scale",
]
_SOURCES = {"regenerated": "regenerated corruptions", UNVERIFIED: "another copy of the data"}
# Changes to these settings are not listed as differences from the paper's protocol. They either only choose which cells
# are run, or are described better by the cell's own labels.
_SILENT = frozenset(
    {"seeds", "rows", "models", "datasets", "corruptions", "xgboost", "pack_seconds", "train_rows", "test_rows"}
    | {"released", "tables", "image_batches", "table_batch", "rounds", "most_seeds", "class_pca"}
)
_PHRASES = {
    "epochs": "{ours} epochs instead of {paper}",
    "dataset": "{ours} instead of {paper}",
    "max_steps": "at most {ours} steps",
}


def comparison(summaries: Sequence[str], out: str) -> None:
    entries = counterparts()
    files = {file.parent.name: file for file in map(Path, summaries)}
    made = {name: read_provenance(file.parent) for name, file in files.items()}
    # Recorded results may have a study at several scales. Each published cell is compared with the largest scale that
    # measured it.
    ours = [(study_of(name), _cells(files[name]), made[name]) for name in largest_first(made)]
    rows = []
    for cell in printed_cells().to_dict("records"):
        counterpart = entries.of(cell)
        answers = (
            _measured(cell, counterpart, cells, record) for study, cells, record in ours if study == counterpart.study
        )
        found = next(filter(None, answers), None)
        # A cell with no model describes a dataset.
        quoted = not cell["model"] or cell["model"] in counterpart.quoted
        absent = (
            {"status": QUOTED, "protocol": "quoted, not run"} if quoted else {"status": NOT_RUN, "protocol": NOT_RUN}
        )
        rows.append({**cell, "published": cell["value"], **(absent if quoted or not found else found)})
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"seeds": "Int64"})
    write_csv(table, Path(out))


def _cells(summary: Path) -> dict[tuple, dict[str, Any]]:
    return {tuple(cell[key] for key in KEYS): cell for cell in read_csv(summary).to_dict("records")}


def _measured(
    printed: Mapping[str, Any], where: Counterpart, cells: Mapping[tuple, Any], record: Mapping[str, Any]
) -> dict[str, Any] | None:
    setting = where.settings.get(printed["setting"], printed["setting"])
    model = where.models.get(printed["model"], printed["model"])
    metric, factor = ("accuracy", 100) if printed["metric"] == "accuracy_percent" else (printed["metric"], 1)
    keys = [(name, setting, model, metric) for name in where.datasets.get(printed["dataset"], [printed["dataset"]])]
    key = next((key for key in keys if key in cells), None)
    if key is None:
        return None
    cell = cells[key]
    caveats = [where.caveat]
    if where.fitted:
        fitted = cells.get((key[0], setting + where.fitted.suffix, model, metric))
        if fitted:
            caveats.append(f"{where.fitted.text} (as printed, {factor * cell['mean']:.3f})")
            cell = fitted
    numbers = {key: factor * cell[key] for key in ("mean", "low", "high")}
    protocol = [*_changes(record["differences"], where.settings_key), *_labels(cell), *filter(None, caveats)]
    difference = numbers["mean"] - printed["value"]
    return {
        "status": MEASURED,
        **numbers,
        "seeds": cell["n"],
        "scale": record["scale"],
        "difference": difference,
        "protocol": "; ".join(protocol) or SAME,
    }


def _changes(differences: Sequence[Mapping[str, Any]], under: str) -> Iterator[str]:
    """How the settings below the key `under` differed from the paper scale's."""
    for difference in differences:
        path = difference["key"].split(".")
        if difference == EDITED:
            yield "the paper's settings were edited in the study's file"
        elif f"{difference['key']}.".startswith(f"{under}." if under else "") and not _SILENT.intersection(path):
            usual = "{name} {ours}" + ("" if difference["paper"] is None else " instead of {paper}")
            yield _PHRASES.get(path[-1], usual).format(name=path[-1].replace("_", " "), **difference)


def _labels(cell: Mapping[str, Any]) -> Iterator[str]:
    text = {key: value for key, value in cell.items() if value and isinstance(value, str)}
    if "subset" in text:
        yield f"a subset of {text['subset']}"
    if text.get("source") in _SOURCES:
        yield _SOURCES[text["source"]]
    if "hardware" in text:
        yield f"timed on {text['hardware']}, in batches of {cell['batch']:g}"
