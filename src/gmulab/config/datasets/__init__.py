"""The kinds of dataset that config can name. Every module in this package may define some."""

import importlib
import pkgutil
from abc import abstractmethod
from functools import cache
from typing import get_args

from gmulab.engine.task import Task
from gmulab.strict import StrictModel


class Source(StrictModel):
    """One entry of config/datasets/*.yaml. A subclass fixes `kind`, as in `kind: Literal["idx"]`."""

    kind: str

    @abstractmethod
    def task(self, name: str) -> Task:
        """The data task that makes the dataset `name`."""


@cache
def source_kinds() -> dict[str, type[Source]]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    kinds: dict[str, type[Source]] = {}
    pending = Source.__subclasses__()
    while pending:
        source = pending.pop(0)
        pending.extend(source.__subclasses__())
        field = source.model_fields["kind"]
        for kind in [field.default] if isinstance(field.default, str) else get_args(field.annotation):
            kinds.setdefault(kind, source)
    return kinds
