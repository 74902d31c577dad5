"""The whole plan of one scale."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from typing import Any

from gmulab.config.load import Config, study_module
from gmulab.config.recorded import METRICS, SIDECAR
from gmulab.engine.packing import Job, pack
from gmulab.engine.paths import config_folder
from gmulab.engine.steps import Frozen, Step, drawing
from gmulab.engine.task import Task
from gmulab.errors import GmulabError
from gmulab.studies.overview import overview
from gmulab.studies.study import Artifact, Catalog, Study


class Plan:
    """Every job and step of the chosen studies, without what depends on an excluded dataset."""

    def __init__(self, config: Config) -> None:
        self._config, self.settings, self.scale = config, config.settings, config.settings.scale
        chosen = [name for name in self.settings.only or config.usual_studies() if name in config.studies]
        self._catalogs = {name: Catalog(config.sources, hollow=name in config.records) for name in chosen}
        self.studies = {name: self._plan_study(name) for name in chosen}
        self.job_of = pack((task for name in self.studies for task in self.roots(name)), self.scale)
        self.jobs = list(dict.fromkeys(self.job_of.values()))
        self.metrics = {name: self._metrics(name) for name in self.studies}
        self.statistics = {name: self._statistics(name) for name in self.studies}
        self.artifacts = {name: [self._artifact(name, a) for a in s.artifacts] for name, s in self.studies.items()}
        self.drawn = [step for steps in self.artifacts.values() for step in steps]
        metrics, statistics = list(self.metrics.values()), list(self.statistics.values())
        self.overview = overview(config, self.studies, metrics, statistics, self.drawn)
        steps = [*metrics, *statistics, *self.drawn, self._headline(), *self.overview]
        self.steps = [step for step in steps if not isinstance(step, Frozen)]

    def roots(self, name: str) -> Iterator[Task]:
        """The tasks that the study `name` reads directly."""
        yield from self.studies[name].measurements
        for artifact in self.studies[name].artifacts:
            yield from artifact.inputs.values()

    def _plan_study(self, name: str) -> Study:
        try:
            study: Study = study_module(name).plan(self._config.studies[name], self._catalogs[name])
        except GmulabError as error:
            raise GmulabError(f"{config_folder() / 'studies' / name}.yaml: {error}") from error
        if name in self._config.records:
            absent: dict[str, Any] = {"function": "gmulab.report.content:not_recorded", "params": {}, "inputs": {}}
            artifacts = [replace(artifact, **absent) if artifact.inputs else artifact for artifact in study.artifacts]
            return replace(study, measurements=[], artifacts=artifacts)
        excluded = frozenset(self.settings.exclude)
        artifacts = [
            replace(artifact, inputs={key: t for key, t in artifact.inputs.items() if not t.datasets & excluded})
            for artifact in study.artifacts
        ]
        measurements = [task for task in study.measurements if not task.datasets & excluded]
        return replace(study, measurements=measurements, artifacts=artifacts)

    def _jobs(self, tasks: Iterable[Task]) -> list[Job]:
        return list(dict.fromkeys(self.job_of[task.folder(self.scale)] for task in tasks))

    def _metrics(self, name: str) -> Step:
        tasks, folder = self.studies[name].measurements, f"results/{self.scale}/{name}"
        outputs, sidecar = [f"{folder}/{METRICS}"], f"{folder}/{SIDECAR}"
        if name in self._config.records:
            return Frozen(self.scale, "metrics", name, "", self._config.records[name], outputs, sidecar, [])
        sources = [{"folder": task.folder(self.scale), "labels": task.labels} for task in tasks]
        params = {"study": name, "sources": sources, "folder": folder, "protocol": self._protocol(name)}
        function = "gmulab.engine.metrics:collect"
        folders = [task.folder(self.scale) for task in tasks]
        return Step(self.scale, "metrics", name, function, params, outputs, sidecar, self._jobs(tasks), folders)

    def _protocol(self, name: str) -> dict[str, Any]:
        """All that is needed to plan the study again, whatever config/ says by then."""
        used = self._catalogs[name].used
        return {
            "scale": self.scale,
            "settings": self._config.studies[name].model_dump(mode="json"),
            "datasets": {key: entry for key, entry in self.settings.datasets.items() if key in used},
            "exclude": [key for key in self.settings.exclude if key in used],
            "differences": self._config.differences[name],
        }

    def _statistics(self, name: str) -> Step:
        folder = f"results/{self.scale}/{name}"
        params = {"folder": folder, "comparisons": [asdict(c) for c in self.studies[name].comparisons]}
        outputs, sidecar = [f"{folder}/summary.csv", f"{folder}/comparisons.csv"], f"{folder}/statistics.json"
        function = "gmulab.verdicts.statistics:summarise"
        return Step(self.scale, "statistics", name, function, params, outputs, sidecar, [self.metrics[name]])

    def _artifact(self, study: str, artifact: Artifact) -> Step:
        upstream: list[Job | Step] = [self.metrics[study], self.statistics[study]]
        origin = self._config.records.get(study, {}).get("scale", "")
        return drawing(self.scale, artifact, upstream + self._jobs(artifact.inputs.values()), study, origin)

    def _headline(self) -> Step:
        folder = f"results/{self.scale}"
        params = {"folder": folder, "studies": list(self.studies)}
        outputs, sidecar = [f"{folder}/headline.json", f"{folder}/headline.csv"], f"{folder}/.headline.json"
        function = "gmulab.verdicts.headline:headline"
        return Step(self.scale, "headline", "headline", function, params, outputs, sidecar, [*self.metrics.values()])
