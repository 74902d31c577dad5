"""Sources of tables."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import NonNegativeInt, PositiveInt, model_validator

from gmulab.config.datasets import Source
from gmulab.data.checksum import checksum
from gmulab.data.defaults import KADRA_SEED
from gmulab.data.tables.options import OpenmlTask, ReadOptions
from gmulab.engine.calls import Call, call
from gmulab.engine.task import Cost, Name, Task


def _splitting(seed: int | None, seeds: Sequence[int], inner: bool) -> dict[str, Any]:
    if inner:
        return {"seed": seed, "seeds": list(seeds), "inner": True}
    return {"seed": seed, "seeds": list(seeds)} if seeds else {"seed": seed}


class TableSource(Source):
    """A table. `rows`, `classes` and `width`, after encoding, size its jobs. A regression has 0 classes."""

    rows: PositiveInt = 10_000
    width: PositiveInt = 100
    classes: NonNegativeInt = 2

    def task(self, name: str) -> Task:
        return self.split_task(name, KADRA_SEED)

    @abstractmethod
    def split_task(self, name: str, seed: int | None, seeds: Sequence[int] = (), inner: bool = False) -> Task:
        """The task that splits the table by `seed`, and encodes it. A comparison gives all its `seeds`.

        With `inner`, the split's validation rows are its test rows.
        """

    def _task(self, name: str, reading: Call, **options: Any) -> Task:
        cost = Cost(1 + self.rows * self.width / 1e6)
        return Task("data", Name(dataset=name), reading, cost=cost, dataset=name, **options)

    def _fields_of(self, model: type[ReadOptions | OpenmlTask]) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(model.model_fields), exclude_unset=True)


class BundledTable(TableSource):
    """A real table that ships with scikit-learn."""

    kind: Literal["sklearn"] = "sklearn"
    table: Literal["breast_cancer", "digits", "iris", "wine"]

    def split_task(self, name: str, seed: int | None, seeds: Sequence[int] = (), inner: bool = False) -> Task:
        reading = call("gmulab.data.tables.tasks:bundled_table", table=self.table, **_splitting(seed, seeds, inner))
        return self._task(name, reading)


class TableFile(TableSource, ReadOptions):
    """A user's CSV, TSV, ARFF, Parquet or xlsx file."""

    kind: Literal["table"] = "table"
    path: str
    target: str

    @cached_property
    def _checksum(self) -> str:
        return checksum(Path(self.path).expanduser())

    def split_task(self, name: str, seed: int | None, seeds: Sequence[int] = (), inner: bool = False) -> Task:
        reading = call(
            "gmulab.data.tables.tasks:table_file",
            path=str(Path(self.path).expanduser()),
            checksum=self._checksum,
            options=self._fields_of(ReadOptions),
            **_splitting(seed, seeds, inner),
        )
        return self._task(name, reading, locations=("path",))


class OpenmlTable(TableSource, ReadOptions, OpenmlTask):
    """An OpenML task. As a `benchmark`, it keeps every column, and is encoded as Kadra et al. (2021) do."""

    kind: Literal["openml"] = "openml"
    benchmark: bool = False

    @model_validator(mode="before")
    @classmethod
    def _rows_from_shape(cls, entry: dict[str, Any]) -> dict[str, Any]:
        shape = entry.get("shape")
        return {"rows": shape[0], **entry} if isinstance(shape, list | tuple) and shape else entry

    def split_task(self, name: str, seed: int | None, seeds: Sequence[int] = (), inner: bool = False) -> Task:
        reading = call(
            "gmulab.data.tables.tasks:openml_table",
            task={"mirror": name, **self._fields_of(OpenmlTask)},
            options=self._fields_of(ReadOptions),
            benchmark=self.benchmark,
            **_splitting(seed, seeds, inner),
        )
        return self._task(name, reading, downloads=True)
