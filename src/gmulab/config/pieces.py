"""A study's record, put together from runs that each made some of its experiments or arms."""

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

    def arms(self) -> dict[str, Any]:
        """The settings of each arm that was run. An arm's name is the `model` of its rows."""
        return {name: arm for name, arm in self.made["settings"].get("arms", {}).items() if arm}

    def pieces(self, experiments: Collection[str], arms: Collection[str] = ()) -> list[dict[str, Any]]:
        """The provenance of each run that made some of `experiments`, or some of `arms`."""
        whole = {key: self.made.get(key, 0) for key in (*_LISTS, "seconds", "finished", "kept")}
        pieces = []
        for run in self.made.get("pieces", [{"experiments": list(self.measured()), **whole}]):
            own = run.get("arms", list(self.arms()))
            left = [name for name in run["experiments"] if name in experiments or not set(own).isdisjoint(arms)]
            if left:
                pieces.append(run | {"experiments": left, "arms": own})
        return pieces


def joined(held: Metrics, new: Metrics) -> tuple[str, dict[str, Any]]:
    """The text and provenance of `new`'s metrics, with those of the experiments and arms that only `held` has."""
    fresh = new.measured()
    kept = {name: dataset for name, dataset in held.measured().items() if name not in fresh}
    kept_arms = {name: arm for name, arm in held.arms().items() if name not in new.arms()}
    _refuse_a_mismatch(held, new, fresh if kept_arms else ())
    for dataset in set(kept.values()) & set(fresh.values()):
        raise GmulabError(f'the record has the dataset "{dataset}" in an experiment of another name')

    experiments = {name: held.made["settings"]["experiments"][name] for name in kept}
    settings = new.made["settings"] | {"experiments": new.made["settings"]["experiments"] | experiments}
    if kept_arms:
        settings["arms"] = settings["arms"] | kept_arms
    chosen = [
        (row, source)
        for origin in (held, new)
        for row, source in zip(origin.rows, row_sources(origin.made, len(origin.rows)), strict=True)
        if origin is new or row["dataset"] in kept.values() or row["model"] in kept_arms
    ]
    # The order of a single run.
    datasets = [(kept | fresh).get(name) for name in settings["experiments"]]
    places = {name: place for place, name in enumerate(settings.get("arms", ()))}
    chosen.sort(key=lambda each: (datasets.index(each[0]["dataset"]), places.get(each[0]["model"], 0)))
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys([*held.columns, *new.columns])), lineterminator="\n")
    writer.writeheader()
    writer.writerows(row for row, _ in chosen)

    kept_keys = (*(f"experiments.{name}." for name in kept), *(f"arms.{name}." for name in kept_arms))

    def is_kept(difference: Mapping[str, Any]) -> bool:
        return f"{difference['key']}.".startswith(kept_keys)

    return text.getvalue(), {
        "checksum": checksum(text.getvalue().encode()),
        **_together([*held.pieces(kept, kept_arms), *new.pieces(fresh)]),
        "scale": new.made["scale"],
        "settings": settings,
        "datasets": held.made["datasets"] | new.made["datasets"],
        "exclude": [name for name in new.made["exclude"] if name not in kept.values()],
        "differences": [
            *filter(is_kept, held.made["differences"]),
            *(each for each in new.made["differences"] if not is_kept(each)),
        ],
        "sources": [f"{len(list(rows))} {source}" for source, rows in groupby(source for _, source in chosen)],
    }


def _refuse_a_mismatch(held: Metrics, new: Metrics, shared: Collection[str]) -> None:
    """The `shared` experiments are to have rows from both."""
    if held.made["scale"] != new.made["scale"]:
        raise GmulabError(f"the record is of the scale {held.made['scale']}")
    for part in ("settings", "datasets"):
        _refuse_a_difference(held.made[part], new.made[part], ignored={"experiments", "arms"})
    _refuse_a_difference(held.arms(), new.arms())
    earlier = {name: each for name, each in held.made["settings"]["experiments"].items() if each and name in shared}
    _refuse_a_difference(earlier, new.made["settings"]["experiments"])


def _refuse_a_difference(held: Mapping[str, Any], new: Mapping[str, Any], ignored: Collection[str] = ()) -> None:
    # A key that only one of them has came with a later release, whose default keeps the earlier behaviour.
    for key in sorted(held.keys() & new.keys()):
        if key not in ignored and held[key] != new[key]:
            raise GmulabError(f'"{key}" is {held[key]} in the record, and {new[key]} in the new run')


def _together(pieces: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        **{key: sorted({value for piece in pieces for value in piece[key]}) for key in _LISTS},
        "seconds": sum(piece["seconds"] for piece in pieces),
        "finished": max((piece["finished"] for piece in pieces), default=None),
        "kept": sum(piece["kept"] for piece in pieces),
        "pieces": pieces,
    }
