"""A study's record, put together from runs that each made some of its experiments."""

import csv
import io
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from gmulab.engine.metrics import checksum, read_provenance, row_sources
from gmulab.engine.paths import METRICS
from gmulab.errors import GmulabError

_LISTS = ("commits", "processors", "gpus", "versions")


@dataclass(frozen=True)
class Metrics:
    """A study's rows, as the text that was stored, and how they were `made`."""

    made: dict[str, Any]
    columns: Sequence[str]
    rows: Sequence[dict[str, str]]

    @classmethod
    def read(cls, folder: Path) -> Self:
        made = read_provenance(folder)
        with (folder / METRICS).open(newline="", encoding="utf-8") as file:
            reader = csv.DictReader(file)
            return cls(made, reader.fieldnames or (), list(reader))

    def measured(self) -> dict[str, str]:
        """The dataset of each experiment that has rows."""
        experiments, datasets = self.made["settings"].get("experiments"), {row["dataset"] for row in self.rows}
        named = experiments.items() if isinstance(experiments, dict) else ()
        found = {name: each["dataset"] for name, each in named if each and each.get("dataset") in datasets}
        if sorted(found.values()) != sorted(datasets):
            raise GmulabError("it is not made of experiments that each have a dataset of their own")
        return found

    def pieces(self, experiments: Collection[str]) -> list[dict[str, Any]]:
        """The provenance of each run that made some of `experiments`."""
        whole = {key: self.made.get(key, 0) for key in (*_LISTS, "seconds", "finished", "kept")}
        runs = self.made.get("pieces", [{"experiments": list(self.measured()), **whole}])
        left = [run | {"experiments": [name for name in run["experiments"] if name in experiments]} for run in runs]
        return [run for run in left if run["experiments"]]


def joined(held: Metrics, new: Metrics) -> tuple[str, dict[str, Any]]:
    """The text and provenance of `new`'s metrics, with those of the experiments that only `held` has."""
    fresh = new.measured()
    kept = {name: dataset for name, dataset in held.measured().items() if name not in fresh}
    _refuse_a_mismatch(held.made, new.made)
    for dataset in set(kept.values()) & set(fresh.values()):
        raise GmulabError(f'the record has the dataset "{dataset}" in an experiment of another name')

    settings = new.made["settings"]
    experiments = settings["experiments"] | {name: held.made["settings"]["experiments"][name] for name in kept}
    origins = {name: (held, dataset) for name, dataset in kept.items()} | {n: (new, d) for n, d in fresh.items()}
    chosen = [
        (row, source)
        for origin, dataset in (origins[name] for name in experiments if name in origins)
        for row, source in zip(origin.rows, row_sources(origin.made, len(origin.rows)), strict=True)
        if row["dataset"] == dataset
    ]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys([*held.columns, *new.columns])), lineterminator="\n")
    writer.writeheader()
    writer.writerows(row for row, _ in chosen)

    def is_kept(difference: Mapping[str, Any]) -> bool:
        return any(f"{difference['key']}.".startswith(f"experiments.{name}.") for name in kept)

    return text.getvalue(), {
        "checksum": checksum(text.getvalue().encode()),
        **_together([*held.pieces(kept), *new.pieces(fresh)]),
        "scale": new.made["scale"],
        "settings": settings | {"experiments": experiments},
        "datasets": held.made["datasets"] | new.made["datasets"],
        "exclude": [name for name in new.made["exclude"] if name not in kept.values()],
        "differences": [
            *filter(is_kept, held.made["differences"]),
            *(each for each in new.made["differences"] if not is_kept(each)),
        ],
        "sources": [f"{len(list(rows))} {source}" for source, rows in groupby(source for _, source in chosen)],
    }


def _refuse_a_mismatch(held: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    if held["scale"] != new["scale"]:
        raise GmulabError(f"the record is of the scale {held['scale']}")
    # A key that only one of them has came with a later release, whose default keeps the earlier behaviour.
    for part in ("settings", "datasets"):
        for key in sorted(held[part].keys() & new[part].keys() - {"experiments"}):
            if held[part][key] != new[part][key]:
                raise GmulabError(f'"{key}" is {held[part][key]} in the record, and {new[part][key]} in the new run')


def _together(pieces: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        **{key: sorted({value for piece in pieces for value in piece[key]}) for key in _LISTS},
        "seconds": sum(piece["seconds"] for piece in pieces),
        "finished": max((piece["finished"] for piece in pieces), default=None),
        "kept": sum(piece["kept"] for piece in pieces),
        "pieces": pieces,
    }
