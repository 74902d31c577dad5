"""The unit of work, named by a digest of everything that could change its result."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from gmulab.engine.code import code_digest, modules_named_in
from gmulab.engine.paths import AREAS, slug

Rule = Literal["data", "corrupt", "train", "evaluate", "measure"]


def fingerprint(content: object) -> tuple[str, tuple[str, ...]]:
    """A digest of the JSON `content` and of the code that it refers to, and the modules that it names."""
    text = json.dumps(content, sort_keys=True)
    modules = modules_named_in(text)
    return hashlib.sha256((text + code_digest(modules)).encode()).hexdigest()[:12], modules


@dataclass(frozen=True)
class Cost:
    """A rough estimate, from which cluster requests and `gmulab status` are worked out."""

    cpu_seconds: float = 5.0
    # None for work that cannot use a GPU.
    gpu_seconds: float | None = None
    memory_mb: int = 2000


@dataclass(frozen=True, eq=False)
class Task:
    """A call of `function(context, **params)`, whose result is kept in a folder of its own.

    `name` is that folder's readable path. Tasks of one rule with the same `pack` share a job. `labels` become
    columns of the rows that the function returns. A data task that is not `stored` is generated inside each job that
    needs it. `dataset` is the name by which the config key `exclude` leaves this task out, with all that follows
    from it. `locations` are arguments, laid over `params`, that say where to find content which `params` already
    pins, such as a file's URLs. Only `function`, `params` and `inputs` enter the digest.
    """

    rule: Rule
    name: str
    function: str
    params: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, "Task"] = field(default_factory=dict)
    labels: Mapping[str, str | int | float] = field(default_factory=dict)
    cost: Cost = Cost()
    pack: str | None = None
    stored: bool = True
    dataset: str | None = None
    locations: Mapping[str, Any] = field(default_factory=dict)

    @cached_property
    def _fingerprint(self) -> tuple[str, tuple[str, ...]]:
        return fingerprint([self.function, self.params, {name: task.digest for name, task in self.inputs.items()}])

    @property
    def digest(self) -> str:
        return self._fingerprint[0]

    @cached_property
    def path(self) -> str:
        return f"{slug(self.name)}/{self.digest}"

    @cached_property
    def datasets(self) -> frozenset[str]:
        """The names of the datasets that this task depends on."""
        own = frozenset([self.dataset] if self.dataset else [])
        return own.union(*(task.datasets for task in self.inputs.values()))

    def folder(self, scale: str) -> str:
        return f"results/{AREAS[self.rule]}/{scale}/{self.path}"

    def describe(self, scale: str) -> dict[str, Any]:
        """All that a job needs to carry this task out."""
        modules = self._fingerprint[1]
        return {
            "name": self.name,
            "digest": self.digest,
            "folder": self.folder(scale),
            "function": self.function,
            "params": self.params,
            "locations": self.locations,
            "modules": modules,
            "code": code_digest(modules),
            "inputs": {name: task.folder(scale) for name, task in self.inputs.items() if task.stored},
            "generated": {name: task.describe(scale) for name, task in self.inputs.items() if not task.stored},
        }
