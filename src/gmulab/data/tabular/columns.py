"""Decide what each column holds: numbers, dates or categories.

Text can often be read in two ways (1.234, 01/02/2024, "None"). So every column is examined first, and what the plain
ones show of the file's habits settles the others. What stays open is an error, never a guess.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gmulab.data.tabular.cells import Cells
from gmulab.data.tabular.dates import read_dates, to_days
from gmulab.data.tabular.numbers import read_numbers
from gmulab.data.tabular.options import ReadOptions, fold
from gmulab.data.tabular.words import MAYBE_MISSING, MISSING, as_categories, fold_all, missing_words
from gmulab.errors import GmulabError

# With no more distinct numbers than this, a column that also has words is a scale, such as 0, 1, 2 and "3 or more".
FEW = 10
READERS = {"number": read_numbers, "date": read_dates}
QUESTIONS = {
    "number": "may have a decimal mark or a thousands mark. Say which with --decimal point or --decimal comma",
    "date": "may have the day or the month first. Say which with --date-order dmy or --date-order mdy",
}


@dataclass
class Column:
    """`values` are float64 for the kinds "number" and "date" (in days), and categorical for "category"."""

    name: str
    kind: str
    values: pd.Series
    remarks: list[str] = field(default_factory=list)
    declared: bool = False


@dataclass(frozen=True)
class Doubt:
    """A column's values under each style, a cell on which they disagree, and the style to assume, if one is safe."""

    readings: dict[str, pd.Series]
    example: str
    usual: str | None


class Typist:
    """Types the columns of one file: `examine` each, then `settle` each."""

    def __init__(self, cells: Cells, options: ReadOptions) -> None:
        self.cells, self.options = cells, options
        self.missing = missing_words(options)
        self.styles_seen: set[str] = set()
        self.gaps_seen: set[str] = set()
        self.doubts: dict[str, Doubt] = {}

    def examine(self, name: str, values: pd.Series, told: str | None = None) -> Column:
        """A first reading of a column. `told` is the kind that the user gave it, if any."""
        if isinstance(values.dtype, pd.CategoricalDtype):
            if told != "number":
                gaps = [word for word in values.cat.categories if word in ("", *self.options.missing)]
                return Column(name, "category", values.cat.remove_categories(gaps), declared=True)
            values = values.astype(object)
        if pd.api.types.is_datetime64_any_dtype(values):
            return Column(name, "date", to_days(values))
        if told == "category":
            return Column(name, "category", *as_categories(values, self.missing, merge=False))
        if pd.api.types.is_float_dtype(values):
            return Column(name, "number", values)
        return self._from_text(name, values.fillna(""), insist=told == "number")

    def settle(self, column: Column) -> Column:
        """The column, read in the light of the whole file."""
        if doubt := self.doubts.pop(column.name, None):
            told = self.options.decimal if column.kind == "number" else self.options.date_order
            styles = {told} if told else self.styles_seen & set(doubt.readings)
            if len(styles) != 1 and doubt.usual:
                styles = {doubt.usual}
            if len(styles) != 1:
                raise GmulabError(f"{doubt.example} {QUESTIONS[column.kind]}.")
            column.values = doubt.readings[style := styles.pop()]
            column.remarks.append(f"read as {style}" if column.kind == "date" else f"read with a decimal {style}")
        if column.kind == "category":
            column.values = column.values.cat.remove_categories(self.doubtful_gaps(column))
            return column
        sentinels = pd.to_numeric(pd.Series(self.options.missing, dtype=object), errors="coerce").dropna()
        if len(sentinels):
            column.values = column.values.mask(column.values.isin(sentinels))
        if (infinite := np.isinf(column.values)).any():
            value = column.values[line := infinite.idxmax()]
            raise GmulabError(
                f'{self.cells.unit} {line} of the column "{column.name}" is infinite, and cannot be scaled. '
                f"Correct it, treat it as a gap with --missing={value}, or leave the column out with --drop."
            )
        return column

    def doubtful_gaps(self, column: Column) -> list[str]:
        """The categories, such as "None", that are gaps in this file's columns of numbers."""
        gaps = self.gaps_seen - set(map(fold, self.options.not_missing))
        return [] if column.declared else [word for word in column.values.cat.categories if fold(word) in gaps]

    def _from_text(self, name: str, values: pd.Series, *, insist: bool) -> Column:
        # Each distinct word is parsed once, and `codes` spreads the results back over the rows.
        codes, distinct = pd.factorize(values)
        folded = fold_all(pd.Series(distinct))
        words = folded[~folded.isin(MISSING | MAYBE_MISSING | self.missing)]
        counts = pd.Series(np.bincount(codes))[words.index]

        def cite(word: int) -> str:
            line = values.index[np.argmax(codes == word)]
            return f'"{distinct[word].strip()}" in {self.cells.unit} {line} of the column "{name}"'

        def spread(reading: pd.Series) -> pd.Series:
            return pd.Series(reading.reindex(folded.index).to_numpy()[codes], index=values.index)

        remarks = []
        for kind, read in READERS.items() if words.str.contains(r"\d").any() or (insist and len(words)) else ():
            readings = read(words)
            best = max(readings.values(), key=pd.Series.count)
            if best.count() == len(words):
                self.gaps_seen.update(folded[folded.isin(MAYBE_MISSING)])
                first, *others = (possible := self._possible(readings)).values()
                if others:
                    spreads = {style: spread(reading) for style, reading in possible.items()}
                    self.doubts[name] = Doubt(spreads, cite(first.ne(others[0]).idxmax()), self._usual(kind, words))
                return Column(name, kind, spread(first))
            unread = best.isna()
            stray = distinct[unread.idxmax()].strip()
            # A column that switches style half-way is as suspect as one with a stray word.
            foreign = pd.concat(readings, axis=1).isna().all(axis=1)
            rare = foreign.sum() <= 3 or counts[foreign].sum() <= counts.sum() / 10
            if insist or (rare and (~foreign).sum() > min(FEW, counts.sum() / 2)):
                raise GmulabError(
                    f"{cite(unread.idxmax())} is not a {kind} like the others. Correct it, treat it as a gap with "
                    f'--missing "{stray}", or give the column to --categorical or --drop.'
                )
            if best.count():
                remarks.append(f'has both {kind}s and words such as "{stray}"')
        categories, merged = as_categories(values, self.missing)
        return Column(name, "category", categories, remarks + merged)

    def _possible(self, readings: dict[str, pd.Series]) -> dict[str, pd.Series]:
        """Of a column's two readings, those that remain open. A column that allows only one shows the file's style."""
        whole = {style: reading for style, reading in readings.items() if reading.notna().all()}
        first, *others = whole.values()
        if not others:
            self.styles_seen.update(whole)
        elif first.equals(others[0]):
            return dict([whole.popitem()])
        return whole

    def _usual(self, kind: str, words: pd.Series) -> str | None:
        if kind == "number":
            # If every value has the mark, the two readings differ by a factor, which scaling removes.
            for style, mark in (("point", "."), ("comma", ",")):
                if words.str.contains(mark, regex=False).all():
                    return style
            if self.cells.decimal_point and not words.str.contains(",").any():
                return "point"
        return None
