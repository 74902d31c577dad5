"""The numbers that the GMU paper prints in its tables, and which of our results corresponds to each."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from pydantic import Field, RootModel

from gmulab.config.overlays import read_overlay, validate
from gmulab.config.settings import InstalledStudy
from gmulab.engine.paths import config_folder
from gmulab.errors import GmulabError
from gmulab.frames import read_csv
from gmulab.strict import StrictModel

_COUNTERPARTS = "published/gmu_counterparts.yaml"


class Reading(StrictModel):
    """An alternative interpretation of the paper's text.

    In our results, its setting is the one that the paper prints, followed by `suffix`.
    """

    suffix: str
    text: str


class Counterpart(StrictModel):
    """config/published/gmu_counterparts.yaml describes each key."""

    tables: tuple[str, ...]
    study: InstalledStudy
    settings_key: str = ""
    only: str = ""
    datasets: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    settings: dict[str, str] = Field(default_factory=dict)
    models: dict[str, str] = Field(default_factory=dict)
    quoted: dict[str, str] = Field(default_factory=dict)
    caveat: str = ""
    fitted: Reading | None = None


class Counterparts(RootModel[dict[str, Counterpart]]):
    """The whole file."""

    def of(self, cell: Mapping[str, Any]) -> Counterpart:
        for each in self.root.values():
            if cell["table"] in each.tables and cell["setting"].startswith(each.only):
                return each
        raise GmulabError(f"{config_folder() / _COUNTERPARTS} has no entry for Table {cell['table']}. Add one.")


def counterparts() -> Counterparts:
    return validate(Counterparts, [read_overlay(config_folder() / _COUNTERPARTS)])


def published(table: str | None = None) -> pd.DataFrame:
    """The cells of `table`, such as "4a", or else of all tables: dataset, setting, model, metric and value."""
    cells = read_csv(config_folder() / "published" / "gmu_cells.csv")
    return cells if table is None else cells[cells["table"] == table].drop(columns="table").reset_index(drop=True)
