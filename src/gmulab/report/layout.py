"""Fitting a table's panel to a page without shrinking its text.

Cells wrap, and columns that still do not fit move to a further "part", which repeats the row labels. All lengths are in
points.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from matplotlib.font_manager import get_font
from matplotlib.ft2font import LoadFlags

from gmulab.report.grids import NOT_RUN
from gmulab.report.tables import Panel

# A text, cut wherever a line may end. A piece keeps the space that follows it.
Pieces = list[str]
Measure = Callable[[str], float]

_WORD = re.compile(r"[^\W\d_]{2}")
_BETWEEN_WORDS = re.compile(r"(?<= )|(?<=[\w)]{2}-)(?=[^\W\d_])")
# Before an interval, or between two values, but never inside the brackets of an interval.
_BETWEEN_NUMBERS = re.compile(r"(?<= )(?=[±\[(])|(?<=[,/] )(?![^\[]*\])")
# Both are shares of the page's width. The first caps the minimum width of any one column, and the second caps the
# minimum widths of all the row-label columns together.
_WIDEST_COLUMN = 0.3
_WIDEST_LABELS = 0.6
# How much wider a text is in bold.
_BOLDER = 1.17
# A tolerance for comparing widths. A column is often exactly as wide as its widest text, and a rounding error must not
# make that text wrap.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Typeface:
    """How wide a text is in a cell and in the header, and the least gap between two columns."""

    cell: Measure
    header: Measure
    gap: float


@dataclass(frozen=True)
class Column:
    """A column with its final `width`, which no single piece of text exceeds.

    If `wraps` is true, the header or some cell is wider than that as a whole, and so takes several lines.
    """

    header: Pieces
    cells: list[Pieces]
    width: float
    left_aligned: bool
    wraps: bool
    bold_rows: frozenset[int]


@dataclass(frozen=True)
class Part:
    """The row labels of a panel, and as many of its other columns as fit beside them."""

    title: str
    columns: list[Column]
    gap: float

    @property
    def width(self) -> float:
        return sum(column.width for column in self.columns) + self.gap * (len(self.columns) - 1)

    @property
    def rows(self) -> list[tuple[Pieces, ...]]:
        return list(zip(*(column.cells for column in self.columns), strict=True))

    def cut(self, start: int, stop: int) -> "Part":
        """Only the rows from `start` to before `stop`."""
        columns = [
            replace(each, cells=each.cells[start:stop], bold_rows=frozenset(row - start for row in each.bold_rows))
            for each in self.columns
        ]
        return replace(self, columns=columns)

    def bold_columns(self, row: int) -> list[int]:
        return [index for index, column in enumerate(self.columns) if row in column.bold_rows]


@dataclass(frozen=True)
class _Needs:
    """A column's text, and the widths that it could use.

    `least` is its minimum width. At `for_cells` no cell wraps, and at `for_all` the header does not wrap either.
    """

    header: Pieces
    cells: list[Pieces]
    left_aligned: bool
    least: float
    for_cells: float
    for_all: float
    bold_rows: frozenset[int]


def measure(font_file: str, size: float) -> Measure:
    """The function that gives the width of a text in this font."""

    @cache
    def advance(character: str) -> float:
        font = get_font(font_file)
        font.set_size(size, 72)
        # A character that the font lacks may be drawn from another, so it gets the room of a wide one.
        code = ord(character) if font.get_char_index(ord(character)) else ord("M")
        return font.load_char(code, LoadFlags.NO_HINTING).linearHoriAdvance / 2**16

    return lambda text: sum(map(advance, text.rstrip()))


def fit(panels: Sequence[Panel], width: float, typeface: Typeface) -> list[Part]:
    """The `panels`, in parts that are no wider than `width`."""
    parts = []
    for panel in panels:
        roomy = _parts(panel, width, typeface, tight=False)
        tight = _parts(panel, width, typeface, tight=True) if len(roomy) > 1 else roomy
        # Taller rows are worth it only if they keep more columns side by side.
        parts += tight if len(tight) < len(roomy) else roomy
    return parts


def words(text: str, width: float, measured: Measure) -> Pieces:
    """`text`, cut between its words, and inside any word that is wider than `width`."""
    return _no_wider(_BETWEEN_WORDS.split(text), width, measured)


def lines(pieces: Pieces, width: float, measured: Measure) -> list[str]:
    """Join `pieces` into as few lines as possible, each no wider than `width`."""
    filled = [""]
    for piece in pieces:
        if filled[-1] and measured(filled[-1] + piece) > width + _ROUNDING:
            filled.append("")
        filled[-1] += piece
    return filled


def _no_wider(pieces: Pieces, width: float, measured: Measure) -> Pieces:
    return [line for piece in pieces if piece for line in _broken(piece, width, measured)]


def _broken(piece: str, width: float, measured: Measure) -> Pieces:
    return [piece] if measured(piece) <= width + _ROUNDING else lines(list(piece), width, measured)


def _parts(panel: Panel, width: float, typeface: Typeface, tight: bool) -> list[Part]:
    needs = [_needs(panel, index, width, typeface, tight) for index in range(len(panel.header))]
    labels = _squeezed(needs[: panel.labels], _WIDEST_LABELS * width - typeface.gap * panel.labels)
    room = width - sum(label.least + typeface.gap for label in labels)
    groups = _groups(needs[panel.labels :], room, typeface.gap)
    parts = []
    for number, group in enumerate(groups, start=1):
        title = panel.title
        if len(groups) > 1:
            title = f"{title} (part {number} of {len(groups)})" if title else f"Part {number} of {len(groups)}"
        gaps = max(1, len(labels) + len(group) - 1)
        columns = _columns([*labels, *group], width - gaps * typeface.gap, typeface)
        spare = width - sum(column.width for column in columns)
        parts.append(Part(title, columns, min(spare / gaps, 2 * typeface.gap)))
    return parts


def _needs(panel: Panel, index: int, page: float, typeface: Typeface, tight: bool) -> _Needs:
    """What a column needs. If `tight`, text wraps over more lines, and an interval may go under its mean."""
    texts = [row[index] for row in panel.rows]
    prose = [text for text in texts if _WORD.search(text) and text != NOT_RUN]
    header = _BETWEEN_WORDS.split(panel.header[index])
    cells = [_pieces(text, tight) for text in texts]
    least = max([*map(typeface.header, header), *(typeface.cell(piece) for cell in cells for piece in cell)])
    longest = max(map(typeface.cell, prose), default=0)
    # A column as narrow as its longest word would make rows very tall. A short text is better not wrapped at all.
    readable = longest / 5 if tight else max(longest / 3, min(longest, page / 6))
    least = min(max(least, readable), _WIDEST_COLUMN * page)
    bold_rows = frozenset(row for row, column in panel.bold if column == index)
    least = max([least, *(_BOLDER * typeface.cell(piece) for row in bold_rows for piece in cells[row])])
    for_cells = max([least, *map(typeface.cell, texts), *(_BOLDER * typeface.cell(texts[row]) for row in bold_rows)])
    for_all = max(for_cells, typeface.header(panel.header[index]))
    left_aligned = index < panel.labels or 2 * len(prose) > sum(map(bool, texts))
    return _Needs(header, cells, left_aligned, least, for_cells, for_all, bold_rows)


def _pieces(text: str, tight: bool) -> Pieces:
    if _WORD.search(text):
        return _BETWEEN_WORDS.split(text)
    return _BETWEEN_NUMBERS.split(text) if tight else [text]


def _squeezed(labels: Sequence[_Needs], room: float) -> list[_Needs]:
    """The row-label columns, with the largest minimum widths lowered until they add up to at most `room`."""
    limit = max((label.least for label in labels), default=0)
    while limit > 1 and sum(min(label.least, limit) for label in labels) > room:
        limit -= 1
    return [replace(label, least=min(label.least, limit)) for label in labels]


def _groups(needs: Sequence[_Needs], room: float, gap: float) -> list[list[_Needs]]:
    """Split the columns, in order, into the fewest groups that each fit in `room`, of similar sizes if possible."""

    def filled(most: int) -> list[list[_Needs]]:
        groups: list[list[_Needs]] = [[]]
        for column in needs:
            wanted = column.least + sum(other.least + gap for other in groups[-1])
            if groups[-1] and (wanted > room or len(groups[-1]) == most):
                groups.append([])
            groups[-1].append(column)
        return groups

    fullest = filled(len(needs))
    even = filled(math.ceil(len(needs) / len(fullest)))
    return min(even, fullest, key=len)


def _columns(needs: Sequence[_Needs], room: float, typeface: Typeface) -> list[Column]:
    """Divide the width `room` among the columns.

    Each column gets its minimum. Spare width then goes first to cells of text, then to cells of numbers, and last to
    the headers.
    """
    widths = [column.least for column in needs]
    for_text = [column.for_cells if column.left_aligned else column.least for column in needs]
    for wishes in (for_text, [column.for_cells for column in needs], [column.for_all for column in needs]):
        wanted = sum(wishes) - sum(widths)
        if wanted > 0:
            share = min(1.0, max(0.0, room - sum(widths)) / wanted)
            widths = [width + share * (wish - width) for width, wish in zip(widths, wishes, strict=True)]
    return [
        Column(
            header=_no_wider(column.header, width, typeface.header),
            cells=[_no_wider(cell, width, typeface.cell) for cell in column.cells],
            width=width,
            left_aligned=column.left_aligned,
            wraps=width + _ROUNDING < column.for_all,
            bold_rows=column.bold_rows,
        )
        for column, width in zip(needs, widths, strict=True)
    ]
