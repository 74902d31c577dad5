"""Reading and validating config/ for one scale."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from gmulab.config.claims import Papers
from gmulab.config.datasets import Source, source_kinds
from gmulab.config.overlays import Overlay, differences, merged, read_overlay, validate
from gmulab.config.settings import Settings, StudySettings
from gmulab.engine.metrics import RECORDED, gathered, read_provenance, study_of
from gmulab.engine.paths import PACKAGE, PROVENANCE, config_folder
from gmulab.errors import GmulabError, did_you_mean
from gmulab.models.catalogue import declare
from gmulab.references import REFERENCE, resolve, use_project_modules
from gmulab.storage import text_digest

# The difference that stands for all the edits to a study's own file, whose original values are no longer known.
EDITED = {"key": "", "ours": "edited", "paper": None}


@dataclass(frozen=True)
class Config:
    """Everything in config/, resolved for one scale. `plans` has the "module:name" that plans each study."""

    settings: Settings
    sources: Mapping[str, Source]
    studies: Mapping[str, StudySettings]
    plans: Mapping[str, str]
    papers: Papers
    # For each study, how its settings differ from the paper scale's.
    differences: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)
    # At the recorded scale, each study's metrics.json instead.
    recorded: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def usual_studies(self) -> list[str]:
        """Those that are planned unless `only` names others. All that are recorded are drawn."""
        return [name for name in self.studies if self.recorded or not _beside(self.plans[name], "ON_REQUEST", False)]

    def chosen_studies(self) -> list[str]:
        if not self.settings.only:
            return self.usual_studies()
        return [name for study in self.settings.only for name in self.studies if study_of(name) == study]


def scale_names() -> list[str]:
    return sorted(path.stem for path in (config_folder() / "scales").glob("*.yaml"))


def load_config(overrides: Mapping[str, Any] | None = None) -> Config:
    """Weakest first: a study's file, its overlay for the scale, the scale's file, config.yaml, `overrides`."""
    use_project_modules()
    folder = config_folder()
    main = read_overlay(folder / "config.yaml")
    given = Overlay("--config or --configfile", _from_command_line(overrides or {}))
    chooser = given if "scale" in given.values else main
    scale = _known_scale(chooser.values.get("scale", "demo"), chooser.origin)
    overlays = [
        read_overlay(folder / "scales" / f"{scale}.yaml"),
        main,
        given,
        Overlay(chooser.origin, {"scale": scale}),
    ]

    names = gathered(scale) if scale == RECORDED else []
    recorded = {name: read_provenance(Path("results", scale, name)) for name in names}
    frozen = {name: Overlay(f"results/{scale}/{name}/{PROVENANCE}", recorded[name]) for name in names}
    # Recorded metrics bring the layers, models and datasets that they were run with.
    overlays += [Overlay(each.origin, each.values.get("declared", {})) for each in frozen.values()]
    dataset_files = [read_overlay(path) for path in sorted((folder / "datasets").glob("*.yaml"))]
    sources = _load_sources(dataset_files + [each.under("datasets") for each in (*overlays, *frozen.values())])

    files = {path.stem: read_overlay(path) for path in sorted((folder / "studies").glob("*.yaml"))}
    # A project may leave one of our studies out of config/studies, and keep the claims that refer to it.
    known = {"dataset": list(sources), "study": list(files), "installed study": {*files, *_our_plans()}}
    settings = validate(Settings, overlays, known)
    papers = validate(Papers, [read_overlay(folder / "claims.yaml")], known)
    declare(settings.layers, settings.models)

    if scale == RECORDED:
        if not recorded:
            raise GmulabError(f"results/{RECORDED} is empty. Run a scale, and then `gmulab record SCALE`.")
        plans = {name: _plan_of(study_of(name), each) for name, each in frozen.items()}
        studies = {name: _study(plans[name], [each.under("settings")], known) for name, each in frozen.items()}
        return Config(settings, sources, studies, plans, papers, recorded=recorded)

    plans = {name: _plan_of(name, file) for name, file in files.items()}
    studies = {}
    changes = {}
    pinned = read_overlay(folder / "published" / "paper_scale.yaml").values
    paper = read_overlay(folder / "scales" / "paper.yaml")
    for name, file in files.items():
        ours = _study_overlays(file, scale, settings.seeds) + [overlay.under("studies", name) for overlay in overlays]
        studies[name] = _study(plans[name], ours, known)
        reference = paper_scale(file, paper)
        found = differences(merged(ours), reference)
        changes[name] = [{"key": key, "ours": now, "paper": then} for key, now, then in found]
        if name in pinned and pinned[name] != settings_digest(reference):
            changes[name].append(EDITED)
    return Config(settings, sources, studies, plans, papers, changes)


def paper_scale(study: Overlay, scale: Overlay) -> dict[str, Any]:
    """The settings that a `study`'s own file gives the paper `scale`."""
    return merged(_study_overlays(study, "paper", scale.values.get("seeds")))


def settings_digest(settings: Mapping[str, Any]) -> str:
    return text_digest(json.dumps(settings, sort_keys=True, default=str))


def _known_scale(scale: object, origin: str) -> str:
    if scale not in scale_names():
        raise GmulabError(f'{origin}: unknown scale "{scale}"{did_you_mean(str(scale), scale_names())}')
    return str(scale)


def _load_sources(overlays: list[Overlay]) -> dict[str, Source]:
    sources = {}
    for name in dict.fromkeys(name for overlay in overlays for name in overlay.values):
        entries = [overlay.under(name) for overlay in overlays if name in overlay.values]
        entry = next((entry for entry in reversed(entries) if "kind" in entry.values), entries[0])
        kind = str(entry.values.get("kind", ""))
        if kind not in source_kinds():
            problem = f'has the unknown kind "{kind}"' if kind else 'needs a "kind"'
            raise GmulabError(f'{entry.origin}: the dataset "{name}" {problem}{did_you_mean(kind, source_kinds())}')
        sources[str(name)] = validate(source_kinds()[kind], entries)
    return sources


def _study_overlays(file: Overlay, scale: str, seeds: object) -> list[Overlay]:
    for name in file.under("scales").values:
        _known_scale(name, file.origin)
    return [Overlay(file.origin, {"seeds": seeds}), file.without("scales", "plan"), file.under("scales", scale)]


@cache
def _our_plans() -> Mapping[str, str]:
    return read_overlay(PACKAGE / "studies" / "plans.yaml").values


def _plan_of(study: str, file: Overlay) -> str:
    """The function that plans `study`."""
    plan = file.values.get("plan") or _our_plans().get(study)
    if not isinstance(plan, str) or not REFERENCE.fullmatch(plan):
        raise GmulabError(f'{file.origin}: the key "plan" must name the study\'s function, as in plan: {study}:plan')
    try:
        resolve(plan)
    except GmulabError as error:
        raise GmulabError(f"{file.origin}: {error}") from error
    return plan


def _beside(plan: str, name: str, default: Any) -> Any:
    """What the module of the function `plan` has under `name`."""
    return getattr(sys.modules[plan.partition(":")[0]], name, default)


def _study(plan: str, overlays: list[Overlay], known: Mapping[str, Any]) -> StudySettings:
    return validate(_beside(plan, "Settings", StudySettings), overlays, known)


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
