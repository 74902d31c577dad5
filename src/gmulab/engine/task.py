"""The unit of work, named by a digest of everything that could change its result."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypedDict

from gmulab.engine.calls import Call
from gmulab.engine.code import Code, code_in
from gmulab.engine.paths import AREAS, slug
from gmulab.storage import text_digest

Rule = Literal["data", "corrupt", "train", "evaluate", "measure"]
Labels = Mapping[str, str | int | float]
# Every task's function is handed one of these, and through it the datasets.
_CONTEXT = "gmulab.data.context:Context"


class Name(NamedTuple):
    """What a task is about, and so its folder. Tasks that studies share have their family's name as `study`."""

    study: str = ""
    dataset: str = ""
    model: str = ""
    seed: int | None = None

    def __str__(self) -> str:
        seed = "" if self.seed is None else f"seed{self.seed}"
        return "/".join(slug(part) for part in (self.study, self.dataset, self.model, seed) if part)


@dataclass(frozen=True)
class Cost:
    """A rough estimate, from which packs, cluster requests and `gmulab status` are worked out."""

    cpu_seconds: float = 5.0
    # None for work that cannot use a GPU.
    gpu_seconds: float | None = None
    memory_mb: int = 2000


class Description(TypedDict):
    """All that a job needs to carry a task out. `arguments`, if any, are the `params` with their locations."""

    name: str
    digest: str
    computation: str
    folder: str
    function: str
    params: dict[str, Any]
    arguments: dict[str, Any]
    code: str
    labels: Labels
    inputs: dict[str, str]
    generated: dict[str, "Description"]


def identity(task: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a task's description that its record repeats."""
    keys = ("name", "digest", "computation", "function", "params", "labels", "inputs", "generated")
    return {key: task[key] for key in keys}


def call_text(function: str, params: Mapping[str, Any]) -> str:
    """A task's call as JSON, which also names all of its code."""
    return json.dumps([_CONTEXT, {"function": function}, params], sort_keys=True)


@dataclass(frozen=True, eq=False)
class Task:
    """A `call` whose result is kept in a folder of its own. Only the call and the `inputs` enter its digest.

    `labels` become columns of the rows that the function returns. A data task that is not `stored` is generated inside
    each job that needs it. `dataset` is the name by which the config key `exclude` leaves this task out, with all that
    follows from it, and it `downloads` if that may fail for want of a network. `locations` are keys of the call's
    options, at any depth, that only say where to find content which other options pin, such as a file's URLs.
    """

    rule: Rule
    name: Name
    call: Call
    inputs: Mapping[str, "Task"] = field(default_factory=dict)
    labels: Labels = field(default_factory=dict)
    cost: Cost = Cost()
    stored: bool = True
    dataset: str | None = None
    downloads: bool = False
    locations: tuple[str, ...] = ()

    @cached_property
    def params(self) -> dict[str, Any]:
        return _without(self.locations, self.call["options"]) if self.locations else self.call["options"]

    @cached_property
    def _text(self) -> str:
        return call_text(self.call["function"], self.params)

    @property
    def code(self) -> Code:
        return code_in(self._text)

    @cached_property
    def computation(self) -> str:
        """A digest of what is done to the stored inputs, whatever they hold."""
        generated = sorted(f"{role}={task.computation}" for role, task in self.inputs.items() if not task.stored)
        return text_digest(" ".join([self._text, self.code.digest, *generated]))

    @cached_property
    def digest(self) -> str:
        inputs = sorted(f"{role}={task.digest}" for role, task in self.inputs.items())
        return text_digest(" ".join([self.computation, *inputs]))

    @cached_property
    def sources(self) -> dict[str, "Task"]:
        """The stored tasks that this one reads. One behind the generated input "data" has a role like "data/data"."""
        found = {role: task for role, task in self.inputs.items() if task.stored}
        for role, task in self.inputs.items():
            if not task.stored:
                found |= {f"{role}/{inner}": source for inner, source in task.sources.items()}
        return found

    @cached_property
    def datasets(self) -> dict[str, "Task"]:
        """The tasks of the datasets that this one depends on, by name."""
        found = {name: source for task in self.inputs.values() for name, source in task.datasets.items()}
        return found | ({self.dataset: self} if self.dataset else {})

    @cached_property
    def depth(self) -> int:
        """The length of the longest chain of stored tasks that leads to this one."""
        return max((task.depth + 1 for task in self.sources.values()), default=0)

    @cached_property
    def path(self) -> str:
        return f"{self.name}/{self.digest}"

    def folder(self, scale: str) -> str:
        return f"results/{AREAS[self.rule]}/{scale}/{self.path}"

    def describe(self, scale: str) -> Description:
        return {
            "name": str(self.name),
            "digest": self.digest,
            "computation": self.computation,
            "folder": self.folder(scale),
            "function": self.call["function"],
            "params": self.params,
            "arguments": self.call["options"] if self.locations else {},
            "code": self.code.digest,
            "labels": self.labels,
            "inputs": {role: task.folder(scale) for role, task in self.inputs.items() if task.stored},
            "generated": {role: task.describe(scale) for role, task in self.inputs.items() if not task.stored},
        }


def with_upstream(tasks: Iterable[Task], scale: str) -> dict[str, Task]:
    """`tasks` and all the stored ones that they depend on, by folder, each after its inputs."""
    found: dict[str, Task] = {}

    def visit(task: Task) -> None:
        folder = task.folder(scale)
        if folder not in found:
            for source in task.sources.values():
                visit(source)
            found[folder] = task

    for task in tasks:
        visit(task)
    return found


def _without(keys: tuple[str, ...], options: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in options.items() if key not in keys}
    return {key: _without(keys, value) if isinstance(value, Mapping) else value for key, value in kept.items()}
