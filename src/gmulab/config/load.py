"""Reading and validating config/ for one scale."""

import hashlib
import importlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from gmulab.config.claims import Papers
from gmulab.config.datasets import Source, source_kinds
from gmulab.config.overlays import Layer, differences, merged, read_layer, validate
from gmulab.config.recorded import RECORDED, SIDECAR, gathered, read_record
from gmulab.config.settings import Settings, StudySettings, study_modules
from gmulab.engine.paths import config_folder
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
        """Those that run unless `only` names others."""
        return [name for name in self.studies if not getattr(study_module(name), "ON_REQUEST", False)]


def scale_names() -> list[str]:
    return sorted(path.stem for path in (config_folder() / "scales").glob("*.yaml"))


def study_module(name: str) -> ModuleType:
    return importlib.import_module(study_modules()[name])


def load_config(overrides: Mapping[str, Any] | None = None) -> Config:
    """Weakest first: a study's file, its overlay for the scale, the scale's file, config.yaml, `overrides`."""
    folder = config_folder()
    users = [read_layer(folder / "config.yaml"), Layer("--config or --configfile", _typed(overrides or {}))]
    chooser = users[1] if "scale" in users[1].values else users[0]
    scale = _known_scale(chooser.values.get("scale", "demo"), chooser.origin)
    layers = [read_layer(folder / "scales" / f"{scale}.yaml"), *users, Layer(chooser.origin, {"scale": scale})]

    records = {study: read_record(scale, study) for study in gathered(scale)} if scale == RECORDED else {}
    recorded = {study: Layer(f"results/{scale}/{study}/{SIDECAR}", record) for study, record in records.items()}

    dataset_files = [read_layer(path) for path in sorted((folder / "datasets").glob("*.yaml"))]
    sources = _load_sources(dataset_files + [layer.under("datasets") for layer in (*layers, *recorded.values())])
    study_files = {path.stem: path for path in sorted((folder / "studies").glob("*.yaml"))}
    known = {"dataset": list(sources), "study": list(study_files)}
    settings, papers = validate(Settings, layers, known), validate(Papers, [read_layer(folder / "claims.yaml")], known)
    if scale == RECORDED:
        if not records:
            raise GmulabError(f"results/{RECORDED} is empty. Run a scale, and then `gmulab record SCALE`.")
        studies = {
            name: _study(name, layer.origin, [layer.under("settings")], known) for name, layer in recorded.items()
        }
        return Config(settings, sources, studies, papers, records=records)

    studies, changes = {}, {}
    pinned = read_layer(folder / "published" / "paper_scale.yaml").values
    paper = read_layer(folder / "scales" / "paper.yaml")
    for name, path in study_files.items():
        file = read_layer(path)
        ours = _study_layers(file, scale, settings.seeds) + [layer.under("studies", name) for layer in layers]
        studies[name], reference = _study(name, file.origin, ours, known), paper_scale(file, paper)
        changes[name] = list(differences(merged(ours), reference))
        if name in pinned and pinned[name] != settings_digest(reference):
            changes[name].append(EDITED)
    return Config(settings, sources, studies, papers, changes)


def paper_scale(study: Layer, scale: Layer) -> dict[str, Any]:
    """The settings that a `study`'s own file gives the paper `scale`."""
    return merged(_study_layers(study, "paper", scale.values.get("seeds")))


def settings_digest(settings: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode()).hexdigest()[:12]


def _known_scale(scale: object, origin: str) -> str:
    if scale not in scale_names():
        raise GmulabError(f'{origin}: unknown scale "{scale}"{did_you_mean(str(scale), scale_names())}')
    return str(scale)


def _load_sources(layers: list[Layer]) -> dict[str, Source]:
    sources = {}
    for name in dict.fromkeys(name for layer in layers for name in layer.values):
        entries = [layer.under(name) for layer in layers if name in layer.values]
        entry = next((entry for entry in reversed(entries) if "kind" in entry.values), entries[0])
        if (kind := str(entry.values.get("kind", ""))) not in source_kinds():
            problem = f'has the unknown kind "{kind}"' if kind else 'needs a "kind"'
            raise GmulabError(f'{entry.origin}: the dataset "{name}" {problem}{did_you_mean(kind, source_kinds())}')
        sources[str(name)] = validate(source_kinds()[kind], entries)
    return sources


def _study_layers(file: Layer, scale: str, seeds: object) -> list[Layer]:
    for name in file.under("scales").values:
        _known_scale(name, file.origin)
    return [Layer(file.origin, {"seeds": seeds}), file.without("scales"), file.under("scales", scale)]


def _study(name: str, origin: str, layers: list[Layer], known: Mapping[str, Any]) -> StudySettings:
    if name not in study_modules():
        raise GmulabError(f"{origin}: there is no module gmulab.studies.{name} to go with this file")
    return validate(study_module(name).Settings, layers, known)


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
