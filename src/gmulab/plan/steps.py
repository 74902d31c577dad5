"""Outputs with fixed names: metrics, statistics, tables, figures and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gmulab.errors import GmulabError
from gmulab.plan.code import code_digest
from gmulab.plan.layout import state_folder
from gmulab.plan.packing import Job
from gmulab.plan.signature import signature
from gmulab.plan.task import fingerprint
from gmulab.storage import read_document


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
