"""The data tasks that make a Dataset of a table. The splits of one table share a job, which reads it once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn import datasets

from gmulab.data.account import account_text, printable
from gmulab.data.checksum import check_unchanged
from gmulab.data.context import Context
from gmulab.data.dataset import Dataset
from gmulab.data.tables.columns import Column
from gmulab.data.tables.leaks import Choice, read_for_splitting
from gmulab.data.tables.openml_tasks import read_task
from gmulab.data.tables.options import OpenmlTask, ReadOptions
from gmulab.data.tables.splits import encode
from gmulab.data.tables.table import ParsedTable, read_table


def bundled_table(
    context: Context, *, table: str, seed: int | None, seeds: Sequence[int] = (), inner: bool = False
) -> Dataset:
    """A real table that ships with scikit-learn."""
    x, y = getattr(datasets, f"load_{table}")(return_X_y=True, as_frame=True)
    columns = [Column(name, "number", x.index, x[name].to_numpy(float)) for name in x]
    codes, classes = pd.factorize(y.astype(str), sort=True)
    target = Column("class", "category", x.index, codes, list(classes))
    return replace(
        encode(ParsedTable(columns, target, {}, []), seed, seeds, inner=inner), provenance={"source": "scikit-learn"}
    )


def table_file(
    context: Context,
    *,
    path: str,
    checksum: str,
    options: Mapping[str, Any],
    seed: int | None,
    seeds: Sequence[int] = (),
    inner: bool = False,
) -> Dataset:
    return encode(_read_file(Path(path), checksum, ReadOptions(**options)), seed, seeds, inner=inner)


def openml_table(
    context: Context,
    *,
    task: Mapping[str, Any],
    options: Mapping[str, Any],
    benchmark: bool,
    seed: int | None,
    seeds: Sequence[int] = (),
    inner: bool = False,
) -> Dataset:
    table, origin = _read_task(
        OpenmlTask(**task), ReadOptions(**options), context.mirrors, context.downloads, benchmark
    )
    return replace(encode(table, seed, seeds, benchmark=benchmark, inner=inner), provenance={"source": origin})


@lru_cache(1)
def _read_task(
    task: OpenmlTask, options: ReadOptions, mirrors: tuple[Path, ...], downloads: Path, benchmark: bool
) -> tuple[ParsedTable, str]:
    if benchmark:
        return read_task(task, options, mirrors, downloads, screen=False)
    table, _, origin = read_task_for_splitting(task, options, mirrors, downloads)
    return table, origin


def read_task_for_splitting(
    task: OpenmlTask, options: ReadOptions, mirrors: Sequence[Path], downloads: Path
) -> tuple[ParsedTable, Choice, str]:
    """The task's table, how it is split, and where it came from."""
    origins = []

    def read(options: ReadOptions) -> ParsedTable:
        table, origin = read_task(task, options, mirrors, downloads)
        origins.append(origin)
        return table

    return *read_for_splitting(read, options), origins[0]


@lru_cache(1)
def _read_file(path: Path, checksum: str, options: ReadOptions) -> ParsedTable:
    check_unchanged(path, checksum)
    table, choice = read_for_splitting(partial(read_table, path), options)
    print(account_text(table.describe()), printable(choice.reason), sep="\n")
    return table
