"""Reading and validating config/ for one scale."""

import hashlib
import importlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from gmulab.config.claims import Papers
from gmulab.config.datasets import Source, source_kinds
from gmulab.config.overlays import Overlay, merged, read_overlay, validate
from gmulab.runs.recording import gathered, study_of
from gmulab.config.settings import Settings, StudySettings, study_modules
from gmulab.engine.metrics import RECORDED, read_provenance
from gmulab.engine.paths import PROVENANCE, config_folder
from gmulab.engine.resources import SLURM_NAMES
from gmulab.runs.status import differences
from gmulab.errors import GmulabError, did_you_mean

# The difference that stands for all the edits to a study's own file, whose original values are no longer known.
EDITED = {"key": "", "ours": "edited", "paper": None}


@dataclass(frozen=True)
class Config:
    """Everything in config/, resolved for one scale."""

    settings: Settings
    sources: Mapping[str, Source]
    studies: Mapping[str, StudySettings]
    papers: Papers
    # For each study, how its settings differ from the paper scale's. The recorded scale has `records` instead.
    differences: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)
    records: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def usual_studies(self) -> list[str]:
        """Those that run unless `only` names others. All that are recorded are drawn."""
        return [name for name in self.studies if self.records or not getattr(study_module(name), "ON_REQUEST", False)]

    def chosen_studies(self) -> list[str]:
        if not self.settings.only:
            return self.usual_studies()
        return [name for study in self.settings.only for name in self.studies if study_of(name) == study]


def scale_names() -> list[str]:
    return sorted(path.stem for path in (config_folder() / "scales").glob("*.yaml"))


def study_module(name: str) -> ModuleType:
    return importlib.import_module(study_modules()[study_of(name)])


def load_config(overrides: Mapping[str, Any] | None = None) -> Config:
    """Weakest first: a study's file, its overlay for the scale, the scale's file, config.yaml, `overrides`."""
    folder = config_folder()
    users = [
        read_overlay(folder / "config.yaml"),
        Overlay("--config or --configfile", _from_command_line(overrides or {})),
    ]
    chooser = users[1] if "scale" in users[1].values else users[0]
    scale = _known_scale(chooser.values.get("scale", "demo"), chooser.origin)
    overlays = [read_overlay(folder / "scales" / f"{scale}.yaml"), *users, Overlay(chooser.origin, {"scale": scale})]

    records = (
        {study: read_provenance(Path("results", scale, study)) for study in gathered(scale)}
        if scale == RECORDED
        else {}
    )
    recorded = {study: Overlay(f"results/{scale}/{study}/{PROVENANCE}", record) for study, record in records.items()}

    dataset_files = [read_overlay(path) for path in sorted((folder / "datasets").glob("*.yaml"))]
    sources = _load_sources(dataset_files + [overlay.under("datasets") for overlay in (*overlays, *recorded.values())])
    study_files = {path.stem: path for path in sorted((folder / "studies").glob("*.yaml"))}
    known = {"dataset": list(sources), "study": list(study_files)}
    settings, papers = (
        validate(Settings, overlays, known),
        validate(Papers, [read_overlay(folder / "claims.yaml")], known),
    )
    if scale == RECORDED:
        if not records:
            raise GmulabError(f"results/{RECORDED} is empty. Run a scale, and then `gmulab record SCALE`.")
        studies = {
            name: _study(name, overlay.origin, [overlay.under("settings")], known) for name, overlay in recorded.items()
        }
        return Config(settings, sources, studies, papers, records=records)

    studies, changes = {}, {}
    pinned = read_overlay(folder / "published" / "paper_scale.yaml").values
    paper = read_overlay(folder / "scales" / "paper.yaml")
    for name, path in study_files.items():
        file = read_overlay(path)
        ours = _study_overlays(file, scale, settings.seeds) + [overlay.under("studies", name) for overlay in overlays]
        studies[name], reference = _study(name, file.origin, ours, known), paper_scale(file, paper)
        found = differences(merged(ours), reference)
        changes[name] = [{"key": key, "ours": now, "paper": then} for key, now, then in found]
        if name in pinned and pinned[name] != settings_digest(reference):
            changes[name].append(EDITED)
    return Config(settings, sources, studies, papers, changes)


def paper_scale(study: Overlay, scale: Overlay) -> dict[str, Any]:
    """The settings that a `study`'s own file gives the paper `scale`."""
    return merged(_study_overlays(study, "paper", scale.values.get("seeds")))


def settings_digest(settings: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode()).hexdigest()[:12]


def _known_scale(scale: object, origin: str) -> str:
    if scale not in scale_names():
        raise GmulabError(f'{origin}: unknown scale "{scale}"{did_you_mean(str(scale), scale_names())}')
    return str(scale)


def _load_sources(overlays: list[Overlay]) -> dict[str, Source]:
    sources = {}
    for name in dict.fromkeys(name for overlay in overlays for name in overlay.values):
        entries = [overlay.under(name) for overlay in overlays if name in overlay.values]
        entry = next((entry for entry in reversed(entries) if "kind" in entry.values), entries[0])
        if (kind := str(entry.values.get("kind", ""))) not in source_kinds():
            problem = f'has the unknown kind "{kind}"' if kind else 'needs a "kind"'
            raise GmulabError(f'{entry.origin}: the dataset "{name}" {problem}{did_you_mean(kind, source_kinds())}')
        sources[str(name)] = validate(source_kinds()[kind], entries)
    return sources


def _study_overlays(file: Overlay, scale: str, seeds: object) -> list[Overlay]:
    for name in file.under("scales").values:
        _known_scale(name, file.origin)
    return [Overlay(file.origin, {"seeds": seeds}), file.without("scales"), file.under("scales", scale)]


def _study(name: str, origin: str, overlays: list[Overlay], known: Mapping[str, Any]) -> StudySettings:
    if study_of(name) not in study_modules():
        raise GmulabError(f"{origin}: no module {name}.py under gmulab/studies defines `plan` to go with this file")
    return validate(study_module(name).Settings, overlays, known)


def with_names_as_written(overrides: Mapping[str, Any], configfiles: Sequence[Path]) -> Mapping[str, Any]:
    """`overrides`, with the spelling of any SLURM name that Snakemake read from `configfiles` as a number."""
    cluster = overrides.get("cluster")
    if not isinstance(cluster, Mapping):
        return overrides
    written = merged([read_overlay(file).under("cluster") for file in configfiles])
    respelt = {key: written[key] for key in SLURM_NAMES if key in written and not isinstance(cluster.get(key), str)}
    return {**overrides, "cluster": {**cluster, **respelt}}


def _from_command_line(overrides: Mapping[str, Any]) -> dict[str, Any]:
    values = _typed(overrides)
    # A SLURM name stays text even if it looks like a number. The model converts the other keys of `cluster`.
    if isinstance(overrides.get("cluster"), Mapping):
        values["cluster"] = {key: None if value == "null" else value for key, value in overrides["cluster"].items()}
    return values


def _typed(value: Any) -> Any:
    """Snakemake's --config leaves the numbers, booleans and nulls inside a list or a mapping as text."""
    if isinstance(value, Mapping):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if item == "null" else _typed(item) for item in value]
    if not isinstance(value, str):
        return value
    try:
        parsed = json.loads(value)
    except ValueError:
        return value
    # Text such as "1.50" may be a name, so it is converted only if it can be had back.
    return parsed if isinstance(parsed, int | float | None) and json.dumps(parsed) == value else value
