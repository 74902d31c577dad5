"""Sources of tables."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import PositiveInt, model_validator

from gmulab.config.datasets import Source
from gmulab.data.checksum import checksum
from gmulab.data.defaults import KADRA_SEED
from gmulab.data.tabular.options import OpenmlTask, ReadOptions
from gmulab.engine.task import Cost, Task

TASKS = "gmulab.data.tabular.tasks"


class TableSource(Source):
    """A table. `rows`, `classes` and `width`, after encoding, size its jobs."""

    rows: PositiveInt = 10_000
    width: PositiveInt = 100
    classes: PositiveInt = 2

    def task(self, name: str) -> Task:
        return self.split(name, KADRA_SEED)

    @abstractmethod
    def split(self, name: str, seed: int) -> Task:
        """The task that splits the table by `seed`, and encodes it."""

    def _task(self, name: str, function: str, pack: str, **params: Any) -> Task:
        cells = self.rows * self.width
        return Task("data", name, f"{TASKS}:{function}", params, cost=Cost(1 + cells / 1e6), pack=pack, dataset=name)

    def _fields_of(self, model: type[ReadOptions | OpenmlTask]) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(model.model_fields), exclude_unset=True)


class BundledTable(TableSource):
    """A real table that ships with scikit-learn."""

    kind: Literal["sklearn"] = "sklearn"
    table: Literal["breast_cancer", "digits", "iris", "wine"]

    def split(self, name: str, seed: int) -> Task:
        return self._task(name, "bundled_table", "bundled_tables", table=self.table, seed=seed)


class TableFile(TableSource, ReadOptions):
    """A user's CSV, TSV, ARFF, Parquet or xlsx file."""

    kind: Literal["table"] = "table"
    path: str
    target: str

    @cached_property
    def _checksum(self) -> str:
        return checksum(Path(self.path).expanduser())

    def split(self, name: str, seed: int) -> Task:
        options = self._fields_of(ReadOptions)
        task = self._task(name, "table_file", name, checksum=self._checksum, options=options, seed=seed)
        return replace(task, locations={"path": str(Path(self.path).expanduser())})


class OpenmlTable(TableSource, ReadOptions, OpenmlTask):
    """An OpenML task. As a `benchmark`, it keeps every column, and is encoded as Kadra et al. (2021) do."""

    kind: Literal["openml"] = "openml"
    benchmark: bool = False

    @model_validator(mode="before")
    @classmethod
    def _rows_from_shape(cls, entry: dict[str, Any]) -> dict[str, Any]:
        shape = entry.get("shape")
        return {"rows": shape[0], **entry} if isinstance(shape, list | tuple) and shape else entry

    def split(self, name: str, seed: int) -> Task:
        task, options = {"mirror": name, **self._fields_of(OpenmlTask)}, self._fields_of(ReadOptions)
        return self._task(name, "openml_table", name, task=task, options=options, benchmark=self.benchmark, seed=seed)
