"""Sources of tables."""

from typing import Literal

from pydantic import PositiveInt

from gmulab.plan.sources import Source
from gmulab.plan.task import Task


class TableSource(Source):
    """A table. `rows` and `width`, after encoding, only size its jobs."""

    rows: PositiveInt = 10_000
    width: PositiveInt = 100


class BundledTable(TableSource):
    """A real table that ships with scikit-learn."""

    kind: Literal["sklearn"] = "sklearn"
    table: Literal["breast_cancer", "digits", "iris", "wine"]

    def task(self, name: str) -> Task:
        return Task("data", name, "gmulab.data.bundled:bundled_table", {"table": self.table}, pack="bundled_tables")
