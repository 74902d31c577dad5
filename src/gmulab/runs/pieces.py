"""A study's recorded metrics, put together from runs that each made some of its experiments, arms or seeds.

In a study of tables, each of its `datasets` counts as an experiment.

A new piece replaces each combination of experiment, arm and seed that it has run, and all others stay as they were.
"""

import csv
import io
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby, product
from pathlib import Path
from typing import Any

from gmulab.engine.metrics import COLUMNS, checksum, combined, read_provenance, read_rows, row_sources
from gmulab.engine.paths import METRICS
from gmulab.errors import GmulabError
from gmulab.seeds import seeds_of


class Metrics:
    """The metrics in `folder`, with the settings of the `experiments` and `arms` that they were run with."""

    def __init__(self, folder: Path) -> None:
        self.provenance = read_provenance(folder)
        rows = read_rows(folder / METRICS)
        self.rows = list(zip(rows, row_sources(self.provenance, len(rows)), strict=True))
        self.settings = self.provenance["settings"]
        self.seeds = set(seeds_of(self.settings["seeds"]))
        # An arm's name is the `model` of its rows.
        self.arms = {name: arm for name, arm in self.settings.get("arms", {}).items() if arm}
        self.key = "experiments" if "experiments" in self.settings else "datasets"
        named = self.settings.get(self.key)
        # The key may only list names. Each is then the `dataset` of its rows, and may have a key of its own.
        self.listed = isinstance(named, list) and all(isinstance(name, str) for name in named)
        if self.listed:
            named = {name: self.settings.get(name, {}) | {"dataset": name} for name in named}
        self.experiments = {name: each for name, each in named.items() if each} if isinstance(named, dict) else {}

    def measured(self) -> dict[str, str]:
        """The dataset of each experiment that has rows."""
        datasets = {row["dataset"] for row, _ in self.rows}
        found = {name: each["dataset"] for name, each in self.experiments.items() if each.get("dataset") in datasets}
        if sorted(found.values()) != sorted(datasets):
            raise GmulabError("it is not made of experiments that each have a dataset of their own")
        return found

    def pieces(self) -> list[dict[str, Any]]:
        """The provenance of each run that made some of the rows, with its experiments, arms and seeds."""
        whole = {"experiments": list(self.measured()), **combined([self.provenance])}
        # Earlier releases did not split a study by arm or by seed.
        unsplit = {"arms": list(self.arms), "seeds": sorted(self.seeds)}
        return [unsplit | piece for piece in self.provenance.get("pieces", [whole])]


def joined(old: Metrics, new: Metrics) -> tuple[str, dict[str, Any]]:
    """The text and provenance of `new`'s metrics, with the experiments, arms and seeds that only `old` has."""
    fresh = new.measured()
    kept = {name: dataset for name, dataset in old.measured().items() if name not in fresh}
    kept_arms = {name: arm for name, arm in old.arms.items() if name not in new.arms}
    kept_seeds = _skipped_seeds(old, new)
    _refuse_a_mismatch(old, new, fresh if kept_arms else kept_seeds)
    for dataset in set(kept.values()) & set(fresh.values()):
        raise GmulabError(f'the record has the dataset "{dataset}" in an experiment of another name')

    def stays(experiment: str, arm: str, seed: int) -> bool:
        return experiment in kept or arm in kept_arms or seed in kept_seeds.get(experiment, ())

    experiment_of = {dataset: name for name, dataset in old.measured().items()}
    rows = [(row, at) for row, at in old.rows if stays(experiment_of[row["dataset"]], row["model"], int(row["seed"]))]
    rows += new.rows
    pieces = []
    for piece in old.pieces():
        runs = list(product(piece["arms"] or [""], piece["seeds"]))
        left = [name for name in piece["experiments"] if any(stays(name, arm, seed) for arm, seed in runs)]
        if left:
            pieces.append(piece | {"experiments": left})
    pieces += new.pieces() if fresh else []

    settings = _settings(old, new, kept, kept_arms)
    # The order of a single run, except that seeds stay in the order of their pieces.
    datasets = [(kept | fresh).get(name) for name in settings[new.key]]
    places = {name: place for place, name in enumerate(settings.get("arms", ()))}
    rows.sort(key=lambda each: (datasets.index(each[0]["dataset"]), places.get(each[0]["model"], 0)))
    columns = {**COLUMNS, **{key: "" for row, _ in (*old.rows[:1], *new.rows[:1]) for key in row}}
    text = io.StringIO()
    writer = csv.DictWriter(text, list(columns), lineterminator="\n")
    writer.writeheader()
    writer.writerows(row for row, _ in rows)

    awaited = {name: seeds for name, seeds in old.provenance.get("awaited", {}).items() if name in kept.values()}
    for name, seeds in kept_seeds.items():
        missing = seeds - {int(row["seed"]) for row, _ in rows if row["dataset"] == fresh[name]}
        if missing:
            awaited[fresh[name]] = sorted(missing)

    under = "" if new.listed else "experiments."
    kept_keys = ["seeds", *(under + name for name in kept), *(f"arms.{name}" for name in kept_arms)]
    return text.getvalue(), {
        "checksum": checksum(text.getvalue().encode()),
        **combined(pieces),
        "pieces": pieces,
        "scale": new.provenance["scale"],
        "settings": settings,
        "awaited": awaited,
        "datasets": old.provenance["datasets"] | new.provenance["datasets"],
        "exclude": [name for name in new.provenance["exclude"] if name not in kept.values()],
        "differences": list(_differences(old, new, kept_keys, settings[new.key])),
        "sources": [f"{len(list(group))} {source}" for source, group in groupby(source for _, source in rows)],
    }


def _settings(old: Metrics, new: Metrics, kept: Collection[str], kept_arms: Mapping[str, Any]) -> dict[str, Any]:
    settings = new.settings | {"seeds": old.settings["seeds"]}
    if new.listed:
        settings |= {name: old.settings[name] for name in kept if name in old.settings}
        settings[new.key] = list(old.experiments | new.experiments)
    else:
        settings[new.key] = settings[new.key] | {name: old.experiments[name] for name in kept}
    if kept_arms:
        settings["arms"] = settings["arms"] | kept_arms
    return settings


def _differences(old: Metrics, new: Metrics, kept: Collection[str], names: Collection[str]) -> Iterator[Any]:
    """How the experiments `names` differ from the paper scale, if the settings under the keys `kept` are `old`'s."""

    def is_kept(difference: Mapping[str, Any]) -> bool:
        return any(f"{difference['key']}.".startswith(f"{key}.") for key in kept)

    yield from filter(is_kept, old.provenance["differences"])
    for difference in new.provenance["differences"]:
        if difference["key"] == new.key:
            if set(names) != set(difference["paper"]):
                yield difference | {"ours": list(names)}
        elif not is_kept(difference):
            yield difference


def _skipped_seeds(old: Metrics, new: Metrics) -> dict[str, set[int]]:
    """The declared seeds that each experiment of `new` did not run. A piece can bring no seed that was not declared."""
    # An arm or a listed experiment may use only the first few seeds, which a piece would choose differently.
    if new.arms or new.listed or not new.seeds < old.seeds:
        _refuse_a_difference({"seeds": old.settings["seeds"]}, new.settings)
        return {}
    return {name: old.seeds - new.seeds for name in new.measured() if not new.experiments[name].get("seeds")}


def _refuse_a_mismatch(old: Metrics, new: Metrics, shared: Collection[str]) -> None:
    """The `shared` experiments are to have rows from both."""
    has_own_keys = new.listed and new.key == "experiments"
    own = {key for key, value in new.settings.items() if has_own_keys and isinstance(value, dict)}
    for part in ("settings", "datasets"):
        _refuse_a_difference(old.provenance[part], new.provenance[part], {new.key, "arms", "seeds", *own})
    _refuse_a_difference(old.arms, new.arms)
    _refuse_a_difference(old.experiments, {name: new.experiments[name] for name in shared})


def _refuse_a_difference(old: Mapping[str, Any], new: Mapping[str, Any], ignored: Collection[str] = ()) -> None:
    # A key that only one of them has came with a later release, whose default keeps the earlier behaviour.
    for key in sorted(old.keys() & new.keys() - set(ignored)):
        if not _agree(old[key], new[key]):
            raise GmulabError(f'"{key}" is {old[key]} in the record, and {new[key]} in the new run')


def _agree(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(old[key] == new[key] for key in old.keys() & new.keys())
    return old == new
