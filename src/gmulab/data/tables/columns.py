"""Decide what each column holds: numbers, dates, durations or categories.

Text can often be read in two ways (1.234, 01/02/2024, "None"). So every column is parsed first, in each way that fits
it. The unambiguous columns show the file's conventions, which then settle the ambiguous ones. An ambiguity that remains
is an error, never a guess.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gmulab.data.tables.categories import Factors, as_categories, factorize, other_spellings
from gmulab.data.tables.cells import GAPS, MAYBE_MISSING, MISSING, Cells
from gmulab.data.tables.dates import read_dates, read_durations, to_days
from gmulab.data.tables.numbers import Readings, read_numbers, strip_unit
from gmulab.data.tables.options import ReadOptions, fold
from gmulab.data.tables.plain import Look, look_at, read_plain
from gmulab.errors import GmulabError

# A column that mixes words with at most this many distinct numbers holds categories, such as 0, 1, 2 and "3 or more".
FEW = 10
# Each call to Arrow has a fixed cost, so short columns are parsed together, in batches of about this many cells.
BATCH_CELLS = 50_000
# Both match a word with a digit, but MORE_THAN_A_CODE excludes words such as "a12" or "group_3". A column with only a
# few such words holds codes, not amounts.
HAS_DIGIT = re.compile(r"\D*\d")
MORE_THAN_A_CODE = re.compile(r"(?![a-z_ ]*[a-z_]\d+$)\D*\d")
QUESTIONS = {
    "number": "may have a decimal mark or a thousands mark. Say which with --decimal point or --decimal comma",
    "date": "may have the day or the month first. Say which with --date-order dmy or --date-order mdy",
}


@dataclass
class Column:
    """One typed column. Its `kind` is "number", "date", "duration" or "category".

    For a "category", `data` holds positions in `categories`, with -1 for a gap (a missing value). For the other kinds
    it is float64, with NaN for a gap, and a "date" or a "duration" is in days. `style` is the column's decimal mark or
    date order, if the file shows it. `spellings` maps each other way in which the file writes a category to that
    category.
    """

    name: str
    kind: str
    lines: pd.Index
    data: np.ndarray
    categories: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    declared: bool = False
    style: str | None = None
    unit: str = ""
    spellings: dict[str, str] = field(default_factory=dict)

    @property
    def known(self) -> np.ndarray:
        """`data` without its gaps."""
        return self.data[self.data >= 0 if self.kind == "category" else ~np.isnan(self.data)]

    @property
    def seen(self) -> list[str]:
        """The categories that some row has."""
        return list(compress(self.categories, np.bincount(self.data + 1).tolist()[1:]))

    @property
    def values(self) -> pd.Series:
        values = pd.Categorical.from_codes(self.data, self.categories) if self.kind == "category" else self.data
        return pd.Series(values, self.lines)


class ColumnParser:
    """Decides the types of one file's columns. Call `parse_all` first, and then `resolve` on each column.

    `merge` says whether to merge similar spellings among the categories that the file itself declares.
    """

    def __init__(self, cells: Cells, options: ReadOptions, *, merge: bool = True) -> None:
        self.cells = cells
        self.options = options
        self.merge = merge
        self.told_missing = set(map(fold, options.missing))
        self.not_missing = set(map(fold, options.not_missing))
        self.missing = (MISSING | self.told_missing) - self.not_missing
        self.gaps = GAPS | self.told_missing
        self.gap_array = pa.array(self.gaps)
        self.styles_seen: set[str] = set()
        self.gaps_seen: set[str] = set()
        # With no target, these are new rows to predict. Their columns' kinds are fixed, so this advice would not help.
        self.other_remedy = " Or give the column to --categorical or --drop." if options.target else ""
        # Each column's possible readings, and a cell on which they differ.
        self.readings: dict[str, tuple[Readings, str]] = {}

    def take(self, name: str) -> pa.ChunkedArray:
        """Remove a column's cells from the table and return them, so that their memory is freed after parsing."""
        cells = self.cells.columns.pop(name)
        if isinstance(cells.type, pa.BaseExtensionType):  # Such as pandas' periods, which are stored as integers.
            cells = cells.cast(cells.type.storage_type)
        if "binary" in str(cells.type) or pa.types.is_nested(cells.type):
            raise GmulabError(f'the column "{name}" holds {cells.type}, not single values. Leave it out with --drop.')
        return cells

    def parse(self, name: str, kind: str | None = None) -> Column:
        return self.parse_all({name: kind})[0]

    def parse_all(self, kinds: Mapping[str, str | None], years: Mapping[str, int] | None = None) -> list[Column]:
        """Parse the columns named in `kinds`, each as the given kind or, for None, as the kind that fits best.

        `years` may give a column a year near which its two-digit years are placed. Ambiguities are left to `resolve`.
        """
        names = list(kinds)
        step = 1 + BATCH_CELLS // max(1, len(self.cells.lines))
        columns: dict[str, Column] = {}
        for start in range(0, len(names), step):
            texts = {}
            alike: defaultdict[Look, list[str]] = defaultdict(list)
            for name in names[start : start + step]:
                parsed = self._parse_stored(name, kinds[name])
                if isinstance(parsed, Column):
                    columns[name] = parsed
                else:
                    texts[name] = parsed
                    look = look_at(parsed)
                    if look and kinds[name] in (None, look.kind):
                        alike[look].append(name)
            for look, group in alike.items():
                columns |= self._parse_plain({name: texts[name] for name in group}, look)
            for name, factors in {name: factorize(texts[name]) for name in texts if name not in columns}.items():
                columns[name] = self._parse_words(name, texts[name], factors, kinds[name], (years or {}).get(name))
        return [columns[name] for name in names]

    def resolve(self, column: Column, trained_style: str | None = None) -> Column:
        """Settle the column's decimal mark, date order or gaps, using what the rest of the file has shown.

        For new rows, `trained_style` is the column's style in training, or "" if it had none.
        """
        if column.kind == "category":
            gaps = set(map(fold, self.doubtful_gaps(column)))
            if gaps:
                column.data, column.categories, _ = as_categories(column.data, column.categories, gaps, merge=False)
            return column
        readings, example = self.readings.pop(column.name)
        told = self.options.decimal, self.options.date_order
        habits: list[Iterable[str | None]] = [readings, told, self.styles_seen, [trained_style]]
        if example and column.kind == "number":
            habits.append([self._safe_mark(readings, any_scale=trained_style is None)])
        for habit in habits:
            styles = readings.keys() & habit
            if len(styles) == 1:
                (column.style,) = styles
                break
        if example:
            if not column.style:
                raise GmulabError(f"{example} {QUESTIONS[column.kind]}.")
            column.data = readings[column.style]
            column.remarks.append(f"read {'as' if column.kind == 'date' else 'with a decimal'} {column.style}")
        if self.told_missing and column.kind == "number":
            sentinels = pd.to_numeric([*self.told_missing], errors="coerce")
            column.data = np.where(np.isin(column.data, sentinels), np.nan, column.data)
        infinite = np.isinf(column.data)
        if np.count_nonzero(infinite):
            line = column.lines[infinite][0]
            value = column.data[infinite][0]
            raise GmulabError(
                f'{self.cells.unit} {line} of the column "{column.name}" is infinite, and cannot be scaled. '
                f"Correct it, or treat it as a gap with --missing={value}.{self.other_remedy}"
            )
        return column

    def doubtful_gaps(self, column: Column) -> list[str]:
        """The categories, such as "None", that are gaps in this file's columns of numbers."""
        gaps = not column.declared and self.gaps_seen - self.not_missing
        return [word for word in column.categories if fold(word) in gaps] if gaps else []

    def _safe_mark(self, readings: Readings, *, any_scale: bool) -> str | None:
        """The decimal mark that is safe to assume when nothing else settles it, or None.

        A value such as 1.234 is smaller when its mark is read as the decimal mark, so comparing the two `readings`
        shows which mark each value has. `any_scale` says that an error of a constant factor would do no harm.
        """
        point, comma = (np.abs(readings[mark][~np.isnan(readings[mark])]) for mark in ("point", "comma"))
        # If every value has the mark, the two readings differ by a factor, which scaling removes.
        if any_scale and ((point < comma).all() or (comma < point).all()):
            return "point" if point[0] < comma[0] or self.cells.decimal_point else "comma"
        return "point" if self.cells.decimal_point and (point <= comma).all() else None

    def _parse_stored(self, name: str, kind: str | None) -> Column | pa.ChunkedArray:
        """The column, if the file or the user has settled its type. Otherwise, its text."""
        if kind != "category" and pa.types.is_string(self.cells.columns[name].type):
            return self.cells.columns.pop(name)
        cells = self.take(name)
        stored = str(cells.type)
        declared = stored.startswith("dictionary")
        if kind == "category" or (declared and not kind):
            missing = {"", *self.told_missing} if declared else self.missing
            column = self._categories(name, factorize(cells), missing, merge=self.merge and not kind)
            column.declared = declared
            return column
        if stored.startswith(("int", "uint", "halffloat", "float", "double", "decimal")):
            return self._quantity(name, "number", {"": cells.cast(pa.float64(), safe=False).to_numpy()}, cells)
        if stored.startswith(("timestamp", "date", "duration")):
            return self._quantity(name, "duration" if "duration" in stored else "date", {"": to_days(cells)}, cells)
        return cells.cast(pa.string())

    def _parse_plain(self, texts: dict[str, pa.ChunkedArray], look: Look) -> dict[str, Column]:
        """Parse the columns in `texts` whose every cell fits `look`. For speed, they are read as one long column."""
        chunks = [chunk for text in texts.values() for chunk in text.chunks]
        columns: dict[str, Column] = {}
        readings = self._read_plain(pa.chunked_array(chunks if len(texts) == 1 else [pa.concat_arrays(chunks)]), look)
        # If the joint read failed or settled the mark, one column may be the cause, so each is read on its own.
        if len(texts) > 1 and len(readings) < (1 if look.settled else 2):
            for name, text in texts.items():
                columns |= self._parse_plain({name: text}, look)
        elif readings:
            for name, *values in zip(texts, *(each.reshape(len(texts), -1) for each in readings.values()), strict=True):
                columns[name] = self._quantity(name, look.kind, dict(zip(readings, values, strict=True)), texts[name])
        return columns

    def _read_plain(self, text: pa.ChunkedArray, look: Look) -> Readings:
        if look.bare and not self.told_missing:
            with suppress(pa.ArrowInvalid):
                return read_plain(text, look)
        trimmed = pc.ascii_trim_whitespace(text)
        words = pc.ascii_lower(trimmed)
        is_gap = pc.is_in(words, self.gap_array)
        with suppress(pa.ArrowInvalid):
            readings = read_plain(pc.if_else(is_gap, pa.scalar(None, pa.string()), trimmed), look)
            self.gaps_seen |= MAYBE_MISSING.intersection(words.filter(is_gap).unique().to_pylist())
            return readings
        return {}

    def _parse_words(
        self, name: str, text: pa.ChunkedArray, factors: Factors, told: str | None, year: int | None
    ) -> Column:
        # Each distinct word is parsed once, and `codes` spreads the results back over the rows.
        codes, distinct = factors
        remarks = []
        sample = [fold(word) for word in distinct[:: 1 + len(distinct) // 20]]
        # A sample shows whether it is worth trying every word.
        folded = list(map(fold, distinct)) if told or _best_reading(sample, many=len(distinct) > FEW) else []
        kept = [word not in self.gaps for word in folded]
        words = list(compress(folded, kept))
        best = _best_reading(words, told, year, many=len(words) > FEW) if told or words else None
        if best:
            kind, unit, readings = best
            positions = np.append(np.cumsum(kept, dtype=int) * np.array(kept, int) - 1, -1)[codes]  # -1 for a gap
            readings = {style: np.append(values, np.nan)[positions] for style, values in readings.items()}
            unread = {style: np.isnan(values) & (positions >= 0) for style, values in readings.items()}
            whole = {style: values for style, values in readings.items() if not unread[style].any()}
            if whole:
                self.gaps_seen |= MAYBE_MISSING.intersection(folded)
                if "%" in unit:
                    self._check_percent_signs(name, text, next(iter(whole.values())))
                return self._quantity(name, kind, whole, text, unit)
            row = int(min(unread.values(), key=np.sum).argmax())
            stray = str(text[row]).strip()
            # A column that switches its decimal mark or date order half-way is refused, as one with a stray word is.
            foreign = np.all([*unread.values()], axis=0)
            rows = np.sum(positions >= 0)
            strays = len(set(codes[foreign]))
            rare = strays <= 3 or foreign.sum() <= rows / 10
            if told or (rare and len(words) - strays > min(FEW, rows / 2)):
                raise GmulabError(
                    f"{self._cite(name, text, row)} is not a {kind} like the others. Correct it, or treat it as a gap "
                    f'with --missing "{stray}".{self.other_remedy}'
                )
            remarks.append(f'has both {kind}s and words such as "{stray}"')
        column = self._categories(name, factors, self.missing, merge=True)
        column.remarks[:0] = remarks
        return column

    def _categories(self, name: str, factors: Factors, missing: set[str], *, merge: bool) -> Column:
        codes, categories, remarks = as_categories(*factors, missing, merge=merge)
        spellings = other_spellings(factors, codes, categories)
        return Column(name, "category", self.cells.lines, codes, categories, remarks, spellings=spellings)

    def _check_percent_signs(self, name: str, text: pa.ChunkedArray, values: np.ndarray) -> None:
        """Among percentages, a bare 12 could be 12% or 1,200%."""
        signed = pc.match_substring(pc.utf8_normalize(text, "NFKC"), "%").fill_null(False).to_numpy()
        bare = ~signed & (np.nan_to_num(values) != 0)
        if bare.any():
            raise GmulabError(
                f"{self._cite(name, text, int(bare.argmax()))} has no % sign, unlike others in that column. Add the "
                f"sign, or treat the value as a gap with --missing.{self.other_remedy}"
            )

    def _quantity(self, name: str, kind: str, readings: Readings, text: pa.ChunkedArray, unit: str = "") -> Column:
        first, *others = readings.values()
        example = ""
        if others:
            differs = (first != others[0]) & ~np.isnan(first)
            if np.count_nonzero(differs):
                example = self._cite(name, text, int(differs.argmax()))
        else:
            self.styles_seen.update(readings)
        self.readings[name] = readings, example
        return Column(name, kind, self.cells.lines, first, unit=unit)

    def _cite(self, name: str, text: pa.ChunkedArray, row: int) -> str:
        return f'"{str(text[row]).strip()}" in {self.cells.unit} {self.cells.lines[row]} of the column "{name}"'


def _best_reading(
    words: list[str], told: str | None = None, middle_year: int | None = None, *, many: bool
) -> tuple[str, str, Readings] | None:
    """The kind that fits the most `words`, with its unit and its readings. None if no kind fits any."""
    if not told and not any(map((HAS_DIGIT if many else MORE_THAN_A_CODE).match, words)):
        return None
    bare, unit = strip_unit(words, many=many, insist=bool(told))
    readers = {
        "number": lambda: read_numbers(bare),
        "date": lambda: read_dates(words, middle_year),
        "duration": lambda: read_durations(words, many=many or bool(told)),
    }
    best = None
    most = -1 if told else 0
    for kind in [told] if told else readers:
        readings = readers[kind]() if most < len(words) else {}
        count = max((int(np.sum(~np.isnan(values))) for values in readings.values()), default=0)
        if count > most:
            best = (kind, unit if kind == "number" else "", readings)
            most = count
    return best
