"""What the function behind a table or figure is given, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from gmulab.engine.paths import METRICS
from gmulab.frames import read_csv


class NotRun(Exception):
    """There is nothing to draw at this scale. The table or figure then says "not run"."""


@dataclass(frozen=True)
class Table:
    """A table, made of one or more panels, which are grids of text.

    `panels` maps each panel's title ("" if there is only one) to a frame, whose index is printed as the first columns.
    `data` holds the numbers behind the panels, with one row for each cell, and becomes the CSV file. `bold` gives, for
    each panel, the row number and column name of the cells to print in bold. `findings` are the sentences that open the
    study's own HTML page.
    """

    panels: Mapping[str, pd.DataFrame]
    data: pd.DataFrame
    notes: Sequence[str] = ()
    bold: Mapping[str, Sequence[tuple[int, str]]] = field(default_factory=dict)
    findings: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """A figure, and the numbers behind it, which become the CSV file."""

    figure: Figure
    data: pd.DataFrame
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Results:
    """What a table or figure is drawn from: its study's results, and the folders of its input tasks.

    A "cell" is one measured quantity, such as one model's accuracy on one dataset. Its rows in metrics.csv differ only
    in seed and value.
    """

    scale: str
    study: str
    inputs: Mapping[str, str]

    def metrics(self) -> pd.DataFrame:
        """One row for each seed of each cell. Raises NotRun if there is none."""
        return _not_empty(self._read(METRICS))

    def summary(self) -> pd.DataFrame:
        """One row for each cell, with `mean`, `low`, `high` and `n`. Raises NotRun if there is none."""
        return _not_empty(self._read("summary.csv"))

    def comparisons(self) -> pd.DataFrame:
        """One row for each declared comparison that has pairs at this scale."""
        return self._read("comparisons.csv")

    def overall(self, name: str) -> pd.DataFrame:
        """results/<scale>/<name>.csv, which spans the studies."""
        return _not_empty(read_csv(Path("results", self.scale, f"{name}.csv")))

    def folder(self, name: str) -> Path:
        """The folder of the input task `name`. Raises NotRun if it was left out."""
        if name not in self.inputs:
            raise NotRun
        return Path(self.inputs[name])

    def _read(self, file: str) -> pd.DataFrame:
        return read_csv(Path("results", self.scale, self.study, file))


def select(frame: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """The rows whose columns equal the given values, or are among the given lists. Raises NotRun if there is none."""
    for column, value in wanted.items():
        if column not in frame:
            raise NotRun
        frame = frame[frame[column].isin(value if isinstance(value, list | tuple | set) else [value])]
    return _not_empty(frame)


def _not_empty(frame: pd.DataFrame) -> pd.DataFrame:
    if frame.empty:
        raise NotRun
    return frame
