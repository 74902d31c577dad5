"""What a study's `plan` function returns (a Study), and the catalog of datasets that it is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from gmulab.config.datasets import Source
from gmulab.engine.calls import Call
from gmulab.engine.task import Name, Task
from gmulab.errors import GmulabError

Kind = TypeVar("Kind", bound=Source)
_NO_CALL: Call = {"function": "", "options": {}}


@dataclass(frozen=True)
class Artifact:
    """A table or figure, which `call` draws from the results and which is saved as figures/<scale>/<name>.*.

    It may read its own study's metrics and statistics, and the folders of the tasks in `inputs`. Recorded results
    (those kept in git) have no task folders. For them, an artifact with `inputs` is drawn by `without_runs` if it has
    that, and is otherwise left out. `planned` is false if the settings give the artifact nothing to show.
    """

    name: str
    kind: Literal["table", "figure"]
    call: Call
    title: str
    caption: str
    inputs: Mapping[str, Task] = field(default_factory=dict)
    without_runs: Call | None = None
    planned: bool = True


@dataclass(frozen=True)
class Comparison:
    """A paired test of model `a` against `b`, on their means over seeds, with one pair for each value of `across`.

    `where` keeps the rows whose columns have the listed values. Holm's correction runs within each `family`.
    """

    name: str
    a: str
    b: str
    metric: str = "accuracy"
    across: Sequence[str] = ("dataset", "setting")
    where: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    alternative: Literal["two-sided", "greater", "less"] = "two-sided"
    family: str = ""


@dataclass(frozen=True)
class Study:
    """A study's plan: the `measurements` whose rows make up metrics.csv, and the tables, figures and tests of them.

    The tasks that the measurements depend on need not be listed, because they are found through the tasks' inputs.
    """

    title: str
    measurements: Sequence[Task]
    artifacts: Sequence[Artifact] = ()
    comparisons: Sequence[Comparison] = ()
    # For recorded results, the artifacts that are left out because they cannot be drawn from the metrics alone.
    needing_runs: Sequence[Artifact] = ()
    # Whether it also has a page of its own, figures/<scale>/<study>.html.
    page: bool = False
    # An idle study is no part of `snakemake all` or of the report, but its own target runs it.
    idle: bool = False


class Catalog:
    """Gives a study the datasets that config declares. `used` collects those that the study has asked for.

    If the study is `recorded`, its metrics come from git. The catalog then reads no files, and its tasks are
    placeholders that cannot be run.
    """

    def __init__(self, sources: Mapping[str, Source], recorded: bool = False) -> None:
        self._sources = sources
        self.recorded = recorded
        self.used: dict[str, Task] = {}

    def source(self, name: str, kind: type[Kind]) -> Kind:
        """The config entry of the dataset `name`, which must be of the class `kind`."""
        source = self._sources[name]
        if not isinstance(source, kind):
            raise GmulabError(f'the dataset "{name}" is of the kind "{source.kind}", which this study cannot use')
        return source

    def dataset(self, name: str) -> Task:
        if name not in self.used:
            task = Task("data", Name(dataset=name), _NO_CALL) if self.recorded else self._sources[name].task(name)
            self.used[name] = replace(task, dataset=name)
        return self.used[name]
