"""The column to predict: whether it holds classes or amounts, and which rows have a usable value."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from gmulab.data.account import some
from gmulab.data.splitting import SMALLEST_CLASS, rare_classes
from gmulab.data.tables.categories import as_categories, factorize
from gmulab.data.tables.columns import FEW, Column, ColumnParser
from gmulab.errors import GmulabError


def read_target(parser: ColumnParser, name: str, told: str | None) -> tuple[Column, list[str]]:
    """The target on its usable rows, and its classes as the file spells them. A regression has no classes."""
    cells = parser.cells
    problem = parser.options.problem
    written = parser.cells.columns[name]
    target = parser.parse(name, told)
    if problem == "regression" and target.kind == "category":
        cells.columns[name] = written
        target = parser.parse(name, "number")
    if problem == "regression" or (problem is None and _is_continuous(target, parser.options.drop_rare_classes)):
        return _amounts(parser, target, written), []

    numbers = target.kind == "number"
    if target.kind != "category":
        source = pa.chunked_array([parser.resolve(target).data]) if numbers else written
        target = Column(name, "category", cells.lines, *as_categories(*factorize(source), parser.missing)[:2])
    spellings = _spellings(target, written)
    merged = [" = ".join(f'"{word}"' for word in words[:4]) for words in spellings.values() if len(words) > 1]
    remarks = [remark for remark in target.remarks if " = " not in remark] + merged[:3]
    if remarks:
        cells.notes.append(f"In the target: {'; '.join(remarks)}.")
    if numbers and problem is None and len(spellings) > FEW:
        cells.notes.append(f"The target's {len(spellings):,} numbers are taken as classes. --task regression does not.")
    labels = _present(parser, target, written).cat.remove_unused_categories()
    drop = parser.options.drop_rare_classes
    rare = rare_classes(labels.value_counts(sort=False), f'the target "{name}"', drop=drop, numbers=numbers)
    if rare:
        cells.notes.append(f"Dropped {_rows(labels.isin(rare).sum())} in classes too small to split: {some(rare)}.")
    labels = labels.cat.remove_categories(rare).dropna()
    codes = labels.cat.codes.to_numpy(np.int32)
    classes = list(labels.cat.categories)
    target = replace(target, lines=labels.index, data=codes, categories=classes, remarks=[])
    return target, [spellings[label][0] for label in classes]


def _is_continuous(target: Column, drop_rare_classes: bool) -> bool:
    if target.kind == "category":
        return False
    counts = target.values.value_counts()
    if len(counts) <= FEW:
        return False
    unsplittable = counts.min() < SMALLEST_CLASS and (len(counts) > 2 * FEW or not drop_rare_classes)
    return bool(unsplittable or (counts.index.to_numpy() % 1 != 0).any())


def _amounts(parser: ColumnParser, target: Column, written: pa.ChunkedArray) -> Column:
    if target.kind == "date":
        raise GmulabError(
            f'the target "{target.name}" holds dates, which cannot be predicted. Replace them with a number of days '
            f'or, if they are classes, add --categorical "{target.name}".'
        )
    values = _present(parser, parser.resolve(target, "point"), written)
    if len(values) < 2 * SMALLEST_CLASS or values.nunique() < 2:
        raise GmulabError(
            f'a regression needs {2 * SMALLEST_CLASS} rows or more, whose targets differ, and "{target.name}" has '
            f"{_rows(len(values))} with {values.nunique()} different values."
        )
    return replace(target, lines=values.index, data=values.to_numpy())


def _present(parser: ColumnParser, target: Column, written: pa.ChunkedArray) -> pd.Series:
    """The target's values without their gaps. The rows left out are reported in the file's notes."""
    absent = target.values.isna()
    if absent.any():
        words = {str(word).strip() for word in written.filter(absent.to_numpy()).drop_null().to_pylist()} - {""}
        quoted = ", ".join(f'"{word}"' for word in sorted(words))
        spelt = f" ({quoted}{'; --not-missing makes such a word a class' * bool(target.categories)})" if words else ""
        where = f"{parser.cells.unit} {absent.idxmax()}"
        parser.cells.notes.append(f"Dropped {_rows(absent.sum())} with no label, first at {where}{spelt}.")
    return target.values.dropna()


def _spellings(target: Column, written: pa.ChunkedArray) -> dict[str, list[str]]:
    """The ways in which each class is written, commonest first."""
    codes, distinct = factorize(written)
    used, first, counts = np.unique(codes, return_index=True, return_counts=True)
    spellings: dict[str, dict[str, None]] = {}
    for position in np.argsort(-counts, kind="stable"):
        code = target.data[first[position]]
        if code >= 0:
            name = target.categories[code]
            value = distinct[used[position]]
            spellings.setdefault(name, {})[name if isinstance(value, float) else str(value).strip()] = None
    return {name: list(words) for name, words in spellings.items()}


def _rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
