"""The whole plan of one scale."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path

from gmulab.errors import GmulabError
from gmulab.plan.code import PACKAGE
from gmulab.plan.config import Config, study_module
from gmulab.plan.layout import config_folder, sidecar_of_artifact
from gmulab.plan.packing import Job, pack
from gmulab.plan.steps import Step
from gmulab.plan.study import Artifact, Catalog, Study
from gmulab.plan.task import Task

FORMATS = {"table": ("pdf", "png", "csv", "tex", "md"), "figure": ("pdf", "png", "csv")}


class Plan:
    """Every job and step of the chosen studies, without what depends on an excluded dataset."""

    def __init__(self, config: Config) -> None:
        self.settings, self.scale = config.settings, config.settings.scale
        catalog = Catalog(config.sources)
        usual = [name for name in config.studies if not getattr(study_module(name), "ON_REQUEST", False)]
        self.studies = {name: self._plan_study(name, config, catalog) for name in self.settings.only or usual}
        self.job_of = pack((task for name in self.studies for task in self.roots(name)), self.scale)
        self.jobs = list(dict.fromkeys(self.job_of.values()))
        self.metrics = {name: self._metrics(name) for name in self.studies}
        self.statistics = {name: self._statistics(name) for name in self.studies}
        self._published = _files_digest((config_folder() / "published").glob("*.csv"))
        self.artifacts = {name: [self._artifact(name, a) for a in s.artifacts] for name, s in self.studies.items()}
        self.drawn = [step for steps in self.artifacts.values() for step in steps]
        self.headline, self.index = self._headline(), self._index()
        self.steps = [*self.metrics.values(), *self.statistics.values(), *self.drawn, self.headline, self.index]

    def roots(self, name: str) -> Iterator[Task]:
        """The tasks that the study `name` reads directly."""
        yield from self.studies[name].measurements
        for artifact in self.studies[name].artifacts:
            yield from artifact.inputs.values()

    def _plan_study(self, name: str, config: Config, catalog: Catalog) -> Study:
        try:
            study: Study = study_module(name).plan(config.studies[name], catalog)
        except GmulabError as error:
            raise GmulabError(f"{config_folder() / 'studies' / name}.yaml: {error}") from error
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
        sources = [{"folder": task.folder(self.scale), "labels": task.labels} for task in tasks]
        params = {"study": name, "sources": sources, "folder": folder}
        outputs, sidecar = [f"{folder}/metrics.csv"], f"{folder}/metrics.json"
        function = "gmulab.jobs.collect:collect"
        folders = [task.folder(self.scale) for task in tasks]
        return Step(self.scale, "metrics", name, function, params, outputs, sidecar, self._jobs(tasks), folders)

    def _statistics(self, name: str) -> Step:
        folder = f"results/{self.scale}/{name}"
        params = {"folder": folder, "comparisons": [asdict(c) for c in self.studies[name].comparisons]}
        outputs, sidecar = [f"{folder}/summary.csv", f"{folder}/comparisons.csv"], f"{folder}/statistics.json"
        function = "gmulab.jobs.summarise:summarise"
        return Step(self.scale, "statistics", name, function, params, outputs, sidecar, [self.metrics[name]])

    def _artifact(self, study: str, artifact: Artifact) -> Step:
        read = [name for name in (study, *artifact.studies) if name in self.studies]
        inputs = {key: task.folder(self.scale) for key, task in artifact.inputs.items()}
        stem = f"figures/{self.scale}/{artifact.name}"
        params = {
            "stem": stem,
            "kind": artifact.kind,
            "title": artifact.title,
            "caption": artifact.caption,
            "scale": self.scale,
            "maker": {"function": artifact.function, "options": artifact.params},
            "studies": read,
            "inputs": inputs,
            "published": self._published,
        }
        outputs = [f"{stem}.{suffix}" for suffix in FORMATS[artifact.kind]]
        upstream: list[Job | Step] = [steps[name] for name in read for steps in (self.metrics, self.statistics)]
        upstream += self._jobs(artifact.inputs.values())
        sidecar = sidecar_of_artifact(self.scale, artifact.name)
        function, folders = "gmulab.report.draw:draw", list(inputs.values())
        return Step(self.scale, artifact.kind, artifact.name, function, params, outputs, sidecar, upstream, folders)

    def _headline(self) -> Step:
        folder = f"results/{self.scale}"
        params = {"folder": folder, "studies": list(self.studies)}
        outputs, sidecar = [f"{folder}/headline.json", f"{folder}/headline.csv"], f"{folder}/.headline.json"
        function = "gmulab.jobs.headline:headline"
        return Step(self.scale, "headline", "headline", function, params, outputs, sidecar, [*self.metrics.values()])

    def _index(self) -> Step:
        folder = f"figures/{self.scale}"
        sections = [
            {"name": name, "title": study.title, "artifacts": [artifact.name for artifact in study.artifacts]}
            for name, study in self.studies.items()
        ]
        params = {
            "scale": self.scale,
            "description": self.settings.description,
            "excluded": self.settings.exclude,
            "sections": sections,
            "templates": _files_digest((PACKAGE / "report" / "templates").iterdir()),
        }
        outputs, sidecar = [f"{folder}/index.html"], f"{folder}/.meta/index.json"
        upstream = [*self.metrics.values(), *self.drawn]
        return Step(self.scale, "index", "index", "gmulab.report.index:index", params, outputs, sidecar, upstream)


def _files_digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()
