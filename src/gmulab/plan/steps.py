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

    @cached_property
    def _fingerprint(self) -> tuple[str, tuple[str, ...]]:
        # `params` names every task that is read by its folder, which ends in its digest.
        return fingerprint([self.function, self.params, [s.digest for s in self.upstream if isinstance(s, Step)]])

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
            matches = read_document(Path(self.sidecar)).get("digest") == self.digest
        except GmulabError:
            return True
        return not (matches and all(Path(output).exists() for output in self.outputs))

    def describe(self) -> dict[str, Any]:
        modules = self._fingerprint[1]
        call = {"function": self.function, "params": self.params, "modules": modules, "code": code_digest(modules)}
        return {"name": self.name, "digest": self.digest, "sidecar": self.sidecar, **call}
