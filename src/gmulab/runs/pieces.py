"""A study's record, put together from runs that each made some of its experiments, arms or seeds."""

import csv
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse, groupby
from pathlib import Path
from typing import Any, Self

from gmulab.engine.metrics import checksum, read_provenance, row_sources
from gmulab.engine.paths import METRICS
from gmulab.errors import GmulabError
from gmulab.seeds import seeds_of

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

    def listed(self) -> bool:
        """Whether `experiments` only lists names. Each is then a key of the study, and the `dataset` of its rows."""
        settings = self.made["settings"]
        names = settings.get("experiments")
        return isinstance(names, list) and all(isinstance(settings.get(str(name)), dict) for name in names)

    def experiments(self) -> dict[str, Any]:
        """The settings of each experiment that was asked for."""
        settings = self.made["settings"]
        if self.listed():
            return {name: settings[name] | {"dataset": name} for name in settings["experiments"]}
        named = settings.get("experiments")
        return {name: each for name, each in named.items() if each} if isinstance(named, dict) else {}

    def measured(self) -> dict[str, str]:
        """The dataset of each experiment that has rows."""
        datasets = {row["dataset"] for row in self.rows}
        found = {name: each["dataset"] for name, each in self.experiments().items() if each.get("dataset") in datasets}
        if sorted(found.values()) != sorted(datasets):
            raise GmulabError("it is not made of experiments that each have a dataset of their own")
        return found

    def arms(self) -> dict[str, Any]:
        """The settings of each arm that was run. An arm's name is the `model` of its rows."""
        return {name: arm for name, arm in self.made["settings"].get("arms", {}).items() if arm}

    def seeds(self) -> set[int]:
        """The seeds that the study declares."""
        return set(seeds_of(self.made["settings"]["seeds"]))

    def pieces(
        self, experiments: Collection[str], arms: Collection[str] = (), seeds: Mapping[str, set[int]] | None = None
    ) -> list[dict[str, Any]]:
        """The provenance of each run that made some of `experiments`, some of `arms`, or an experiment's `seeds`."""
        whole = {key: self.made.get(key, 0) for key in (*_LISTS, "seconds", "finished", "kept")}
        pieces = []
        for run in self.made.get("pieces", [{"experiments": list(self.measured()), **whole}]):
            own, ran = run.get("arms", list(self.arms())), run.get("seeds", sorted(self.seeds()))
            wanted = {*experiments, *(name for name, some in (seeds or {}).items() if some.intersection(ran))}
            left = [name for name in run["experiments"] if name in wanted or not set(own).isdisjoint(arms)]
            if left:
                pieces.append(run | {"experiments": left, "arms": own, "seeds": ran})
        return pieces


def joined(held: Metrics, new: Metrics) -> tuple[str, dict[str, Any]]:
    """The text and provenance of `new`'s metrics, with the experiments, arms and seeds that only `held` has."""
    fresh = new.measured()
    kept = {name: dataset for name, dataset in held.measured().items() if name not in fresh}
    kept_arms = {name: arm for name, arm in held.arms().items() if name not in new.arms()}
    skipped = _skipped_seeds(held, new)
    _refuse_a_mismatch(held, new, fresh if kept_arms else skipped)
    for dataset in set(kept.values()) & set(fresh.values()):
        raise GmulabError(f'the record has the dataset "{dataset}" in an experiment of another name')

    settings = _settings(held, new, kept, kept_arms)
    kept_runs = {(fresh[name], str(seed)) for name, seeds in skipped.items() for seed in seeds}
    chosen = [
        (row, source)
        for origin in (held, new)
        for row, source in zip(origin.rows, row_sources(origin.made, len(origin.rows)), strict=True)
        if origin is new
        or row["dataset"] in kept.values()
        or row["model"] in kept_arms
        or (row["dataset"], row["seed"]) in kept_runs
    ]
    # The order of a single run, except that seeds stay in the order of their pieces.
    datasets = [(kept | fresh).get(name) for name in settings["experiments"]]
    places = {name: place for place, name in enumerate(settings.get("arms", ()))}
    chosen.sort(key=lambda each: (datasets.index(each[0]["dataset"]), places.get(each[0]["model"], 0)))
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys([*held.columns, *new.columns])), lineterminator="\n")
    writer.writeheader()
    writer.writerows(row for row, _ in chosen)

    awaited = {dataset: seeds for dataset, seeds in held.made.get("awaited", {}).items() if dataset in kept.values()}
    for dataset, seed in sorted(kept_runs - {(row["dataset"], row["seed"]) for row, _ in chosen}):
        awaited.setdefault(dataset, []).append(int(seed))

    under = "" if new.listed() else "experiments."
    kept_keys = ["seeds", *(under + name for name in kept), *(f"arms.{name}" for name in kept_arms)]
    return text.getvalue(), {
        "checksum": checksum(text.getvalue().encode()),
        **_together([*held.pieces(kept, kept_arms, skipped), *new.pieces(fresh)]),
        "scale": new.made["scale"],
        "settings": settings,
        "awaited": awaited,
        "datasets": held.made["datasets"] | new.made["datasets"],
        "exclude": [name for name in new.made["exclude"] if name not in kept.values()],
        "differences": list(_differences(held, new, kept_keys, settings["experiments"])),
        "sources": [f"{len(list(rows))} {source}" for source, rows in groupby(source for _, source in chosen)],
    }


def _settings(held: Metrics, new: Metrics, kept: Collection[str], kept_arms: Mapping[str, Any]) -> dict[str, Any]:
    before, settings = held.made["settings"], dict(new.made["settings"])
    if new.listed():
        settings |= {name: before[name] for name in kept}
        settings["experiments"] = list(held.experiments() | new.experiments())
    else:
        settings["experiments"] = settings["experiments"] | {name: before["experiments"][name] for name in kept}
    if kept_arms:
        settings["arms"] = settings["arms"] | kept_arms
    return settings | {"seeds": before["seeds"]}


def _differences(held: Metrics, new: Metrics, kept: Collection[str], names: Collection[str]) -> Iterator[Any]:
    """How a record of the experiments `names` differs from the paper scale, if its `kept` keys are `held`'s."""

    def is_kept(difference: Mapping[str, Any]) -> bool:
        return any(f"{difference['key']}.".startswith(f"{key}.") for key in kept)

    yield from filter(is_kept, held.made["differences"])
    for difference in filterfalse(is_kept, new.made["differences"]):
        if difference["key"] != "experiments":
            yield difference
        elif set(names) != set(difference["paper"]):
            yield difference | {"ours": list(names)}


def _skipped_seeds(held: Metrics, new: Metrics) -> dict[str, set[int]]:
    """The record's seeds that each experiment of `new` did not run. A piece can bring no seed that was not declared."""
    # An arm or a listed experiment may use only the first few seeds, which a piece would choose differently.
    if new.arms() or new.listed() or not new.seeds() < held.seeds():
        _refuse_a_difference({"seeds": held.made["settings"]["seeds"]}, new.made["settings"])
        return {}
    experiments = new.made["settings"]["experiments"]
    return {name: held.seeds() - new.seeds() for name in new.measured() if not experiments[name].get("seeds")}


def _refuse_a_mismatch(held: Metrics, new: Metrics, shared: Collection[str]) -> None:
    """The `shared` experiments are to have rows from both."""
    own = {key for key, value in new.made["settings"].items() if new.listed() and isinstance(value, dict)}
    for part in ("settings", "datasets"):
        _refuse_a_difference(held.made[part], new.made[part], ignored={"experiments", "arms", "seeds", *own})
    _refuse_a_difference(held.arms(), new.arms())
    earlier = {name: each for name, each in held.experiments().items() if name in shared}
    _refuse_a_difference(earlier, new.experiments())


def _refuse_a_difference(held: Mapping[str, Any], new: Mapping[str, Any], ignored: Collection[str] = ()) -> None:
    # A key that only one of them has came with a later release, whose default keeps the earlier behaviour.
    for key in sorted(held.keys() & new.keys() - set(ignored)):
        if not _agree(held[key], new[key]):
            raise GmulabError(f'"{key}" is {held[key]} in the record, and {new[key]} in the new run')


def _agree(held: Any, new: Any) -> bool:
    if isinstance(held, dict) and isinstance(new, dict):
        return all(held[key] == new[key] for key in held.keys() & new.keys())
    return held == new


def _together(pieces: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        **{key: sorted({value for piece in pieces for value in piece[key]}) for key in _LISTS},
        "seconds": sum(piece["seconds"] for piece in pieces),
        "finished": max((piece["finished"] for piece in pieces), default=None),
        "kept": sum(piece["kept"] for piece in pieces),
        "pieces": pieces,
    }
