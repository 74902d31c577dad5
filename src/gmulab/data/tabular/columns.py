"""Decide what each column holds: numbers, dates, durations or categories.

Text can often be read in two ways (1.234, 01/02/2024, "None"). So every column is parsed first, and what the plain ones
show of the file's habits resolves the others. What stays open is an error, never a guess.
"""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gmulab.data.tabular.categories import as_categories, factorize
from gmulab.data.tabular.cells import GAPS, MAYBE_MISSING, MISSING, Cells
from gmulab.data.tabular.dates import read_dates, read_duration, read_plain_dates, to_days
from gmulab.data.tabular.numbers import Readings, read_numbers, read_plain_numbers, strip_unit
from gmulab.data.tabular.options import ReadOptions, fold
from gmulab.errors import GmulabError

# With no more distinct numbers than this, a column that also has words is a scale, such as 0, 1, 2 and "3 or more".
FEW = 10
PLAIN = {"number": r"(?m)^ *[-+]?\d*[.,]?\d+([eE][-+]?\d+)? *$", "date": r"(?m)^ *\d{4}-\d\d-\d\d"}
QUESTIONS = {
    "number": "may have a decimal mark or a thousands mark. Say which with --decimal point or --decimal comma",
    "date": "may have the day or the month first. Say which with --date-order dmy or --date-order mdy",
}


@dataclass
class Column:
    """`values` are indexed by line: categorical for a "category", float64 for a "number", "date" or "duration".

    Dates and durations are in days. `style` is the column's decimal mark or date order, if the file shows it.
    """

    name: str
    kind: str
    values: pd.Series
    remarks: list[str] = field(default_factory=list)
    declared: bool = False
    style: str | None = None
    unit: str = ""


class ColumnParser:
    """Types the columns of one file: `parse` each, then `resolve` each. `merge` is for declared categories."""

    def __init__(self, cells: Cells, options: ReadOptions, *, merge: bool = True) -> None:
        self.cells, self.options, self.merge = cells, options, merge
        self.told_missing, self.not_missing = set(map(fold, options.missing)), set(map(fold, options.not_missing))
        self.missing = (MISSING | self.told_missing) - self.not_missing
        self.styles_seen, self.gaps_seen = set[str](), set[str]()
        # Each column's possible readings, and a cell on which they differ.
        self.readings: dict[str, tuple[Readings, str]] = {}

    def parse(self, name: str, kind: str | None = None, middle_year: int | None = None) -> Column:
        """A first reading of a column, as `kind` if that is given. Its cells are let go, to save memory."""
        cells = self.cells.columns.pop(name)
        stored = str(cells.type)
        if re.match(r"(large_|fixed_size_)?(list|binary)|struct|map|extension", stored):
            raise GmulabError(f'the column "{name}" holds {stored}, not single values. Leave it out with --drop.')
        declared = stored.startswith("dictionary")
        if kind == "category" or (declared and not kind):
            missing = {"", *self.told_missing} if declared else self.missing
            values, remarks = as_categories(*factorize(cells), missing, merge=self.merge and not kind)
            return Column(name, "category", pd.Series(values, self.cells.lines), remarks, declared)
        if re.match("u?int|(half)?float|double|decimal", stored):
            return self._quantity(name, "number", {"": cells.cast(pa.float64(), safe=False).to_numpy()}, cells)
        if re.match("timestamp|date|duration", stored):
            return self._quantity(name, "duration" if "duration" in stored else "date", {"": to_days(cells)}, cells)
        text = cells if stored == "string" else cells.cast(pa.string())
        return self._parse_plain(name, text, kind) or self._parse_words(name, text, kind, middle_year)

    def resolve(self, column: Column, usual_style: str | None = None) -> Column:
        """The column, read in the light of the whole file, or failing that in `usual_style`."""
        if column.kind == "category":
            if gaps := self.doubtful_gaps(column):
                column.values = column.values.cat.remove_categories(gaps)
            return column
        readings, example = self.readings.pop(column.name)
        habits = [readings, (self.options.decimal, self.options.date_order), self.styles_seen]
        habits += [[usual_style], [self._safe_mark(readings, scale_free=usual_style is None)]] if example else []
        choices = ([style for style in readings if style in habit] for habit in habits)
        column.style = next((styles[0] for styles in choices if len(styles) == 1), None)
        if example:
            if not column.style:
                raise GmulabError(f"{example} {QUESTIONS[column.kind]}.")
            column.values = pd.Series(readings[column.style], self.cells.lines)
            column.remarks.append(f"read {'as' if column.kind == 'date' else 'with a decimal'} {column.style}")
        if self.told_missing and column.kind == "number":
            column.values = column.values.mask(column.values.isin(pd.to_numeric([*self.told_missing], errors="coerce")))
        if np.isinf(column.values.to_numpy()).any():
            line = np.isinf(column.values).idxmax()
            raise GmulabError(
                f'{self.cells.unit} {line} of the column "{column.name}" is infinite, and cannot be scaled. Correct it, '
                f"treat it as a gap with --missing={column.values[line]}, or leave the column out with --drop."
            )
        return column

    def doubtful_gaps(self, column: Column) -> list[str]:
        """The categories, such as "None", that are gaps in this file's columns of numbers."""
        gaps = not column.declared and self.gaps_seen - self.not_missing
        return [word for word in column.values.array.categories if fold(word) in gaps] if gaps else []

    def _safe_mark(self, readings: Readings, *, scale_free: bool) -> str | None:
        if "point" not in readings:
            return None
        ratios = set(np.sign(np.abs(readings["point"]) - np.abs(readings["comma"]))[~np.isnan(readings["point"])])
        # If every value has the mark, the two readings differ by a factor, which scaling removes.
        if scale_free and ratios in ({-1}, {1}):
            return "point" if ratios == {-1} or self.cells.decimal_point else "comma"
        return "point" if self.cells.decimal_point and 1 not in ratios else None

    def _parse_plain(self, name: str, text: pa.ChunkedArray, told: str | None) -> Column | None:
        """Most columns are plain numbers or ISO dates, which Arrow reads many times faster than Python."""
        sample = "\n".join(filter(None, text.slice(0, 30).to_pylist()))
        if not (kind := next((kind for kind in PLAIN if told in (None, kind) and re.search(PLAIN[kind], sample)), None)):
            return None
        read, gaps, bare = read_plain_numbers if kind == "number" else read_plain_dates, [], text
        with suppress(pa.ArrowInvalid):
            if not self.told_missing and not re.search(r"(?m)[^-+.,:\n\deE]|^\D+$", sample):
                return self._quantity(name, kind, read(bare, sample), text)
        is_gap = pc.is_in(words := pc.ascii_lower(bare := pc.ascii_trim_whitespace(text)), pa.array(GAPS | self.told_missing))
        gaps = words.filter(is_gap).unique().to_pylist()
        with suppress(pa.ArrowInvalid):
            readings = read(pc.if_else(is_gap, None, bare), "\n".join(re.findall(r".*\d.*", sample)))
            self.gaps_seen |= MAYBE_MISSING.intersection(gaps)
            return self._quantity(name, kind, readings, text)
        return None

    def _parse_words(self, name: str, text: pa.ChunkedArray, told: str | None, middle_year: int | None) -> Column:
        # Each distinct word is parsed once, and `codes` spreads the results back over the rows.
        (codes, distinct), remarks = factorize(text), []
        sample = [fold(word) for word in distinct[:: 1 + len(distinct) // 20]]
        if told or _best_reading(sample, None, middle_year, many=len(distinct) > FEW):
            folded = list(map(fold, distinct))
            kept = np.array([word not in GAPS and word not in self.told_missing for word in folded] + [False])
            words, positions = list(compress(folded, kept)), (np.cumsum(kept) * kept - 1)[codes]
            if best := _best_reading(words, told, middle_year, many=len(words) > FEW):
                kind, unit, readings = best
                spread = {style: np.append(values, np.nan)[positions] for style, values in readings.items()}
                unread = {style: np.isnan(values) & (positions >= 0) for style, values in spread.items()}
                if whole := {style: values for style, values in spread.items() if not unread[style].any()}:
                    self.gaps_seen |= MAYBE_MISSING.intersection(folded)
                    return self._quantity(name, kind, whole, text, unit)
                stray = str(text[row := int(min(unread.values(), key=np.sum).argmax())]).strip()
                # A column that switches style half-way is as suspect as one with a stray word.
                foreign, rows = np.all([*unread.values()], axis=0), np.sum(positions >= 0)
                rare = (strays := len(set(codes[foreign]))) <= 3 or foreign.sum() <= rows / 10
                if told or (rare and len(words) - strays > min(FEW, rows / 2)):
                    raise GmulabError(
                        f"{self._cite(name, text, row)} is not a {kind} like the others. Correct it, treat it as a gap "
                        f'with --missing "{stray}", or give the column to --categorical or --drop.'
                    )
                remarks.append(f'has both {kind}s and words such as "{stray}"')
        values, merged = as_categories(codes, distinct, self.missing)
        return Column(name, "category", pd.Series(values, self.cells.lines, copy=False), remarks + merged)

    def _quantity(self, name: str, kind: str, readings: Readings, text: pa.ChunkedArray, unit: str = "") -> Column:
        first, *others = readings.values()
        self.styles_seen.update(() if others else readings)
        differing = np.flatnonzero((first != others[0]) & ~np.isnan(first)) if others else []
        self.readings[name] = readings, self._cite(name, text, differing[0]) if len(differing) else ""
        return Column(name, kind, pd.Series(first, self.cells.lines, copy=False), unit=unit)

    def _cite(self, name: str, text: pa.ChunkedArray, row: int) -> str:
        return f'"{str(text[row]).strip()}" in {self.cells.unit} {self.cells.lines[row]} of the column "{name}"'


def _best_reading(words: list[str], told: str | None, year: int | None, *, many: bool) -> tuple[str, str, Readings] | None:
    """The kind that fits the most `words`, with its unit and its readings. None if none fits any."""
    best, most = None, -1 if told else 0
    for kind in [told] if told else ["number", "date", "duration"] * any(re.search(r"\d", word) for word in words):
        bare, unit = strip_unit(words, many=many, insist=bool(told)) if kind == "number" else (words, "")
        # A few words such as "3m" and "1d" may be codes.
        if most < len(words) and (kind != "duration" or told or many or any(re.search(r"\d\D+\d", w) for w in words)):
            readings = read_numbers(bare) if kind == "number" else read_dates(words, year) if kind == "date" else {"": np.array([*map(read_duration, words)])}
            if (count := max(np.sum(~np.isnan(values)) for values in readings.values())) > most:
                best, most = (kind, unit, readings), count
    return best
