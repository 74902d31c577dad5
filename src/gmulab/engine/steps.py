"""Outputs with fixed names: metrics, statistics, tables, figures and the report."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gmulab.data.storage import read_document
from gmulab.engine.code import code_digest
from gmulab.engine.packing import Job
from gmulab.engine.paths import config_folder, sidecar_of_artifact, state_folder
from gmulab.engine.signature import signature
from gmulab.engine.task import fingerprint
from gmulab.errors import GmulabError
from gmulab.studies.study import Artifact

FORMATS = {"table": ("pdf", "png", "csv", "tex", "md"), "figure": ("pdf", "png", "csv")}


@dataclass(frozen=True, eq=False)
class Step:
    """A call of `function(**params)` that writes `outputs`.

    Their paths cannot hold a digest, so it is kept in the file `sidecar`, which travels with them.
    """

    scale: str
    rule: str
    name: str
    function: str
    params: Mapping[str, Any]
    outputs: Sequence[str]
    sidecar: str
    upstream: Sequence["Job | Step"]
    # The folders of the tasks that it reads.
    folders: Sequence[str] = ()

    @property
    def _earlier(self) -> list["Step"]:
        return [source for source in self.upstream if isinstance(source, Step)]

    @cached_property
    def signature(self) -> str:
        return signature(self.folders, [step.signature for step in self._earlier])

    @cached_property
    def _fingerprint(self) -> tuple[str, tuple[str, ...]]:
        # `params` names every task that is read by its folder, which ends in its digest.
        return fingerprint([self.function, self.params, [step.digest for step in self._earlier]])

    @property
    def digest(self) -> str:
        return self._fingerprint[0]

    @property
    def stamp(self) -> str:
        """An input that is rewritten whenever the outputs are stale, which makes Snakemake run the step."""
        return f"{state_folder(self.scale)}/{self.rule}/{self.name}.stale"

    @cached_property
    def pending(self) -> bool:
        """Whether, when this was first asked, an output was missing or made from something else."""
        try:
            saved = read_document(Path(self.sidecar))
        except GmulabError:
            return True
        matches = saved.get("digest") == self.digest and saved.get("signature") == self.signature
        return not (matches and all(Path(output).exists() for output in self.outputs))

    def describe(self) -> dict[str, Any]:
        modules = self._fingerprint[1]
        call = {"function": self.function, "params": self.params, "modules": modules, "code": code_digest(modules)}
        sources = {"folders": self.folders, "earlier": [step.sidecar for step in self._earlier]}
        return {"name": self.name, "digest": self.digest, "sidecar": self.sidecar, **sources, **call}


class Frozen(Step):
    """Outputs that no rule makes, and that later steps take as they are. `params` is the content of their sidecar."""

    pending = False

    @property
    def signature(self) -> str:
        return self.params["signature"]

    @property
    def digest(self) -> str:
        return self.params["digest"]


def drawing(scale: str, artifact: Artifact, upstream: Sequence[Job | Step], study: str = "", origin: str = "") -> Step:
    """The step that draws `artifact` from its inputs and the results of `study`, all of which `upstream` makes."""
    inputs = {key: task.folder(scale) for key, task in artifact.inputs.items()}
    stem = f"figures/{scale}/{artifact.name}"
    params = {
        "stem": stem,
        "kind": artifact.kind,
        "title": artifact.title,
        "caption": artifact.caption,
        "scale": scale,
        "maker": {"function": artifact.function, "options": artifact.params},
        "study": study,
        "inputs": inputs,
        "origin": origin,
        "published": published_digest(),
    }
    outputs, sidecar = (
        [f"{stem}.{suffix}" for suffix in FORMATS[artifact.kind]],
        sidecar_of_artifact(scale, artifact.name),
    )
    function, folders = "gmulab.report.draw:draw", list(inputs.values())
    return Step(scale, artifact.kind, artifact.name, function, params, outputs, sidecar, upstream, folders)


def files_digest(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def published_digest() -> str:
    return files_digest((config_folder() / "published").glob("[!.]*.*"))
