"""Tasks gathered into the jobs that Snakemake schedules."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gmulab.engine.paths import slug, state_folder
from gmulab.engine.task import Cost, Task
from gmulab.storage import digest_of

# Where a pack is too long, it is cut between datasets if possible, then between seeds, and then between models.
_CUTS: Sequence[Callable[[Task], Hashable]] = (
    lambda task: task.name.dataset,
    lambda task: task.name.seed,
    lambda task: task.name.model,
    id,
)
_LONGEST_LIST = 80


@dataclass(eq=False)
class Job:
    """Tasks that `studies` need, which run in turn in one process. They are of one rule, or score its runs.

    The only output that Snakemake knows of is a receipt, so it never deletes a result, even when the job fails.
    """

    scale: str
    studies: Sequence[str]
    tasks: Sequence[Task]
    cost: Cost
    pending: bool

    @property
    def rule(self) -> str:
        return self.tasks[0].rule

    @cached_property
    def stem(self) -> str:
        """The path of its description and its receipt, without their suffixes, as the rules in workflow/ have it."""
        names = [task.name for task in self.tasks]
        about = _listed(name.dataset for name in names)
        if self.rule != "data":
            about += "/" + _listed(name.model for name in names)
        if self.rule not in ("data", "corrupt"):
            about = f"{_listed(self.studies)}/{about}/seed{_listed(name.seed for name in names)}"
        # Finished tasks get another name, since Snakemake distrusts for ever the output of a job that was killed.
        digest = digest_of([task.path for task in self.tasks], self.pending)
        return f"{state_folder(self.scale)}/{self.rule}/{about}/{digest}"


def total_cost(costs: Sequence[Cost]) -> Cost:
    gpu_seconds = sum(cost.gpu_seconds or 0 for cost in costs)
    return Cost(sum(cost.cpu_seconds for cost in costs), gpu_seconds or None, max(cost.memory_mb for cost in costs))


def kind_of(task: Task) -> Hashable:
    """What the tasks of a pack have in common.

    An equal depth keeps packs from waiting for each other, and equal downloads keep a failed one from holding up more.
    """
    downloads = frozenset(name for name, source in task.datasets.items() if source.downloads)
    return task.rule, task.depth, task.cost.gpu_seconds is None, downloads


def pack(
    tasks: Sequence[Task], seconds: float, cuts: Sequence[Callable[[Task], Hashable]] = _CUTS
) -> Iterator[list[Task]]:
    """`tasks` in packs that take up to `seconds` on one core. A task that takes longer is alone."""
    current: list[Task] = []
    for group in grouped(tasks, cuts[0]).values():
        if len(group) > 1 and _seconds(group) > seconds:
            yield from pack(group, seconds, cuts[1:])
            continue
        if current and _seconds(current) + _seconds(group) > seconds:
            yield current
            current = []
        # Seed by seed, so that the models can be compared on the first seeds while the others run.
        current += sorted(group, key=lambda task: task.name.seed or 0)
    if current:
        yield current


def grouped(tasks: Iterable[Task], key: Callable[[Task], Hashable]) -> dict[Hashable, list[Task]]:
    groups = defaultdict(list)
    for task in tasks:
        groups[key(task)].append(task)
    return groups


def _seconds(tasks: Iterable[Task]) -> float:
    return sum(task.cost.cpu_seconds for task in tasks)


def _listed(values: Iterable[object]) -> str:
    """The distinct `values` as a wildcard, such as "cnn+gmu_cnn"."""
    names = [slug(str(value)) for value in dict.fromkeys(values) if value not in ("", None)]
    if len(names) > 1 and len("+".join(names)) > _LONGEST_LIST:
        return f"{names[0]}+{len(names) - 1}_more"
    return "+".join(names) or "-"
