"""The whole plan of one scale."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from gmulab.config.load import Config, load_config
from gmulab.config.overlays import with_names_as_written
from gmulab.engine.calls import plain_call
from gmulab.engine.metrics import Measurement, collect, study_of
from gmulab.engine.paths import METRICS, PROVENANCE, config_folder
from gmulab.engine.resources import Machine, on_cluster
from gmulab.engine.rules import check_rules
from gmulab.engine.schedule import Schedule
from gmulab.engine.steps import Step
from gmulab.errors import GmulabError
from gmulab.models.catalogue import catalog, shipped
from gmulab.models.roles import label, role
from gmulab.references import is_ours, resolve
from gmulab.studies.overview import drawing, overview
from gmulab.studies.study import Artifact, Catalog, Study
from gmulab.studies.trials import try_out_users_networks


class Project:
    """The Snakefile's view of the project: config/, with Snakemake's `overrides` applied.

    The overrides come from the command line, or from the `configfiles` that it names.
    """

    def __init__(self, overrides: Mapping[str, Any], configfiles: Sequence[Path] = ()) -> None:
        check_rules()
        overrides = with_names_as_written(overrides, configfiles)
        chosen = load_config({"scale": "paper", **overrides} if on_cluster() else overrides)
        self.scale = chosen.settings.scale
        # A study that is not chosen is a target too, so that asking for it gets an explanation.
        self.studies = list(chosen.studies)
        self._config = cache(
            lambda scale: chosen if scale == self.scale else load_config({**overrides, "scale": scale})
        )

    def machine(self, scale: str) -> Machine:
        return self._config(scale).settings

    def schedule(self, scale: str) -> Schedule:
        return Plan(self._config(scale)).schedule


class Plan:
    """Every task and step of the chosen studies, without what depends on an excluded dataset."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.settings = config.settings
        self.scale = config.settings.scale
        self._catalogs = {name: Catalog(config.sources, name in config.recorded) for name in config.chosen_studies()}
        self.studies = {name: self._plan_study(name) for name in self._catalogs}
        # A recorded study's metrics are files kept in git, so no step makes them.
        self.metrics = {name: self._metrics(name) for name in self.studies if name not in config.recorded}
        self.statistics = {name: self._statistics(name) for name in self.studies}
        self.drawn = [self._artifact(name, each) for name, study in self.studies.items() for each in study.artifacts]
        self.usual = [name for name, study in self.studies.items() if not study.idle or name in self.settings.only]
        spanning = overview(config, self.studies, self.usual, self.drawn)
        self.steps = [*self.metrics.values(), *self.statistics.values(), *self.drawn, *spanning]

    @cached_property
    def schedule(self) -> Schedule:
        roots = {
            name: [*study.measurements, *(task for artifact in study.artifacts for task in artifact.inputs.values())]
            for name, study in self.studies.items()
        }
        seconds = {name: self._config.studies[name].pack_seconds or self.settings.pack_seconds for name in roots}
        try_out_users_networks(roots, self._config)
        return Schedule(self.scale, roots, seconds, self.steps, self.usual)

    def _plan_study(self, name: str) -> Study:
        try:
            study: Study = resolve(self._config.plans[name])(self._config.studies[name], self._catalogs[name])
        except GmulabError as error:
            raise GmulabError(f"{config_folder() / 'studies' / name}.yaml: {error}") from error
        if name in self._config.recorded:
            return _as_recorded(name, study, self._config.recorded[name]["scale"])
        excluded = frozenset(self.settings.exclude)
        artifacts = [
            replace(artifact, inputs={key: t for key, t in artifact.inputs.items() if excluded.isdisjoint(t.datasets)})
            for artifact in study.artifacts
        ]
        measurements = [task for task in study.measurements if excluded.isdisjoint(task.datasets)]
        return replace(study, measurements=measurements, artifacts=artifacts)

    def _metrics(self, name: str) -> Step:
        tasks = self.studies[name].measurements
        folder = f"results/{self.scale}/{name}"
        sources = [Measurement(folder=task.folder(self.scale), labels=task.labels) for task in tasks]
        out = f"{folder}/{METRICS}"
        gathering = plain_call(collect, study=name, sources=sources, protocol=self._protocol(name), out=out)
        return Step("metrics", name, gathering, [out], f"{folder}/{PROVENANCE}", tasks=tasks, fields={"study": [name]})

    def _protocol(self, name: str) -> dict[str, Any]:
        """Everything needed to plan the study again later, even if config/ has changed by then."""
        used = self._catalogs[name].used
        plan = self._config.plans[name]
        own = self._own_entries(name)
        return {
            "scale": self.scale,
            "settings": self._config.studies[name].model_dump(mode="json", exclude={"pack_seconds"}),
            "datasets": {key: entry for key, entry in self.settings.datasets.items() if key in used},
            "exclude": [key for key in self.settings.exclude if key in used],
            "differences": self._config.differences[name],
            **({} if is_ours(plan) else {"plan": plan}),
            **({"declared": own} if own else {}),
        }

    def _own_entries(self, name: str) -> dict[str, Any]:
        """The user's `layers` and `models` that the study's settings may name, as they were declared."""
        text = self._config.studies[name].model_dump_json()
        own = self.settings.model_dump(mode="json", include={"layers", "models"})
        models = {key: entry for key, entry in own["models"].items() if entry and f'"{key}"' in text}
        text += json.dumps(models)
        layers = {key: entry for key, entry in own["layers"].items() if entry and f'"{key}' in text}
        return {"layers": layers, "models": models} if layers or models else {}

    def _statistics(self, name: str) -> Step:
        folder = f"results/{self.scale}/{name}"
        declared = [asdict(each) for each in self.studies[name].comparisons]
        metrics, summary, tests = (f"{folder}/{file}" for file in (METRICS, "summary.csv", "comparisons.csv"))
        testing = plain_call(
            "gmulab.verdicts.statistics:summarise", metrics=metrics, summary=summary, tests=tests, comparisons=declared
        )
        provenance = f"{folder}/statistics.json"
        fields = {"study": [name]}
        return Step("statistics", name, testing, [summary, tests], provenance, [metrics], fields=fields)

    def _artifact(self, study: str, artifact: Artifact) -> Step:
        files = [*self.statistics[study].files, *self.statistics[study].outputs]
        origin = self._config.recorded.get(study, {}).get("scale", "")
        settings = self._config.studies[study].model_dump_json()
        own = [name for name in catalog() if name not in shipped().models and f'"{name}"' in settings]
        described = {name: (label(name), role(name)) for name in own}
        return drawing(self.scale, artifact, files, {"study": [study]}, origin, described)


def _as_recorded(folder: str, study: Study, scale: str) -> Study:
    """Cut `study` down to what can be drawn from recorded metrics, which come without runs or datasets.

    `folder` is the name of the folder of metrics, and `scale` is the scale that they were run at.
    """
    suffix = folder.removeprefix(study_of(folder))
    if suffix:
        # A folder such as vision-paper holds the study at an additional scale, so its files need names of their own.
        artifacts = [
            replace(each, name=each.name + suffix, title=f"{each.title} ({scale} scale)")
            for each in study.artifacts
            if each.planned and not each.inputs
        ]
        return Study(f"{study.title}, at the {scale} scale", [], artifacts, study.comparisons)
    artifacts = [
        replace(each, call=each.without_runs, inputs={}) if each.without_runs else each
        for each in study.artifacts
        if each.without_runs or not each.inputs
    ]
    needing_runs = [each for each in study.artifacts if each.inputs and not each.without_runs]
    return Study(study.title, [], artifacts, study.comparisons, needing_runs, study.page)
