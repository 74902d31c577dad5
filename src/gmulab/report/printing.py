"""A table drawn as one picture, or on as many pages as it needs. Its text has one size, however large the table is.

All lengths are in points.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from gmulab.report.layout import Part, Pieces, Typeface, fit, lines, measure, words
from gmulab.report.tables import Panel

UPRIGHT = (595.0, 842.0)
SIDEWAYS = (842.0, 595.0)
MARGIN = 30.0
_SIZE = 7.5
_LINE = 9.5
_COLUMN_GAP = 8.0
_ROW_GAP = 2.5
_PICTURE_MARGIN = 10.0


@dataclass(frozen=True)
class _Text:
    text: str
    x: float
    left_aligned: bool = True
    bold: bool = False


@dataclass(frozen=True)
class _Strip:
    """A horizontal slice of a page, `height` tall. It holds a line of texts, a ruled line, or blank space."""

    height: float
    texts: Sequence[_Text] = ()
    rule_length: float = 0.0
    rule_thickness: float = 0.0


_Block = list[_Strip]


def picture(title: str, caption: str, panels: Sequence[Panel], least_width: float = 340) -> Figure:
    """The whole table as one figure, with its caption below. It fits a landscape page's width, and has any height."""
    typeface = _typeface()
    parts = fit(panels, _best_page(panels, typeface)[0] - 2 * MARGIN, typeface)
    width = max([least_width, *(part.width for part in parts)])
    strips = _paragraph(title, width, typeface, bold=True)
    for part in parts:
        strips += _head(part, width, typeface)
        strips += [strip for row in _rows(part, typeface) for strip in row]
        strips += _foot(part)
    strips += [_Strip(_LINE / 2), *_paragraph(caption, width, typeface)]
    size = (width + 2 * _PICTURE_MARGIN, _height(strips) + 2 * _PICTURE_MARGIN)
    return _drawn(strips, size, _PICTURE_MARGIN)


def pages(title: str, caption: str, panels: Sequence[Panel]) -> list[Figure]:
    """The table on A4 pages. The caption comes first, and each page repeats the title and the header."""
    typeface = _typeface()
    size = _best_page(panels, typeface)
    width = size[0] - 2 * MARGIN
    flow = _Flow(size[1] - 2 * MARGIN, _paragraph(f"{title}, continued", width, typeface, bold=True))
    flow.add([*_paragraph(title, width, typeface, bold=True), _Strip(_ROW_GAP)])
    flow.add(_paragraph(caption, width, typeface))
    for part in fit(panels, width, typeface):
        flow.add_part(_head(part, width, typeface), _rows(part, typeface), _foot(part))
    return [_drawn(strips, size, MARGIN) for strips in flow.pages]


class _Flow:
    """Pages of `height`, filled from the top down. Every page but the first starts with `heading`."""

    def __init__(self, height: float, heading: _Block) -> None:
        self.height = height
        self.heading = heading
        self.pages: list[_Block] = [[]]

    def add(self, block: _Block) -> None:
        """Add `block`, going on to a new page at whichever of its lines does not fit."""
        for strip in block:
            if not self._fits([strip]):
                self._turn()
            self.pages[-1].append(strip)

    def add_part(self, head: _Block, rows: Sequence[_Block], foot: _Block) -> None:
        whole = [*head, *(strip for row in rows for strip in row), *foot]
        opening = [*head, *(strip for row in rows[:3] for strip in row), *foot]
        # A part that one page could hold is not broken, unless that would leave most of this page empty.
        fits_a_page = _height([*self.heading, *whole]) <= self.height
        mostly_empty = _height(self.pages[-1]) < self.height / 3
        if not self._fits(whole if fits_a_page and not mostly_empty else opening):
            self._turn()
        self.add(head)
        for index, row in enumerate(rows):
            if index and not self._fits([*row, *foot]):
                self.add(foot)
                self._turn()
                self.add(head)
            self.add(row)
        self.add(foot)

    def _fits(self, block: _Block) -> bool:
        return _height([*self.pages[-1], *block]) <= self.height

    def _turn(self) -> None:
        self.pages.append([*self.heading])


def _best_page(panels: Sequence[Panel], typeface: Typeface) -> tuple[float, float]:
    """The size of page to use. It is landscape only if that splits the table into fewer parts."""
    return min(UPRIGHT, SIDEWAYS, key=lambda size: len(fit(panels, size[0] - 2 * MARGIN, typeface)))


def _paragraph(text: str, width: float, typeface: Typeface, bold: bool = False) -> _Block:
    measured = typeface.header if bold else typeface.cell
    wrapped = lines(words(text, width, measured), width, measured)
    return [_Strip(_LINE + 1, [_Text(line, 0, bold=bold)]) for line in wrapped if line]


def _head(part: Part, width: float, typeface: Typeface) -> _Block:
    title = _paragraph(part.title, width, typeface, bold=True)
    header = _row(part, [column.header for column in part.columns], typeface, bold=True)
    return [_Strip(_LINE), *title, _rule(part, 0.9), *header, _rule(part, 0.5)]


def _foot(part: Part) -> _Block:
    return [_rule(part, 0.9)]


def _rule(part: Part, thickness: float) -> _Strip:
    return _Strip(_ROW_GAP, rule_length=part.width, rule_thickness=thickness)


def _rows(part: Part, typeface: Typeface) -> list[_Block]:
    return [_row(part, row, typeface, stressed=part.bold_columns(index)) for index, row in enumerate(part.rows)]


def _row(
    part: Part, cells: Sequence[Pieces], typeface: Typeface, bold: bool = False, stressed: Sequence[int] = ()
) -> _Block:
    """The strips of one row. `bold` makes all of it bold, as for a header, and `stressed` only the listed columns."""
    measured = typeface.header if bold else typeface.cell
    stacks = []
    left = 0.0
    for index, (column, cell) in enumerate(zip(part.columns, cells, strict=True)):
        x = left if column.left_aligned else left + column.width
        wrapped = lines(cell, column.width, measured)
        stacks.append([_Text(line, x, column.left_aligned, bold or index in stressed) for line in wrapped])
        left += column.width + part.gap
    strips = [_Strip(_LINE, [text for text in across if text]) for across in zip_longest(*stacks)]
    # A row that wraps gets extra space below it, to show where it ends.
    return [*strips, _Strip(_ROW_GAP if len(strips) == 1 or bold else 2 * _ROW_GAP)]


def _height(strips: Sequence[_Strip]) -> float:
    return sum(strip.height for strip in strips)


def _drawn(strips: Sequence[_Strip], size: tuple[float, float], margin: float) -> Figure:
    # With any layout engine, even an idle one, saving would draw everything twice.
    with rc_context({"figure.constrained_layout.use": False}):
        figure = Figure(figsize=(size[0] / 72, size[1] / 72))
    figure.add_artist(_Strips(strips, margin, top=size[1] - margin))
    return figure


class _Strips(Artist):
    """Draws strips directly on the PDF renderer, whose unit is the point.

    We avoid matplotlib's Text, because it would measure every cell a second time.
    """

    def __init__(self, strips: Sequence[_Strip], left: float, top: float) -> None:
        super().__init__()
        self._strips = strips
        self._left = left
        self._top = top

    def draw(self, renderer: Any) -> None:
        typeface = _typeface()
        fonts = {bold: _font(bold) for bold in (False, True)}
        pen = renderer.new_gc()
        top = self._top
        for strip in self._strips:
            for text in strip.texts:
                shown = text.text.rstrip()
                measured = typeface.header if text.bold else typeface.cell
                x = self._left + text.x - (0 if text.left_aligned else measured(shown))
                if shown:
                    renderer.draw_text(pen, x, top - 0.8 * _LINE, shown, fonts[text.bold], 0)
            if strip.rule_length:
                pen.set_linewidth(strip.rule_thickness)
                rule = Path([(self._left, top), (self._left + strip.rule_length, top)])
                renderer.draw_path(pen, rule, IdentityTransform())
            top -= strip.height
        pen.restore()


def _font(bold: bool) -> FontProperties:
    return FontProperties(size=_SIZE, weight="bold" if bold else "normal")


def _typeface() -> Typeface:
    return Typeface(measure(findfont(_font(False)), _SIZE), measure(findfont(_font(True)), _SIZE), _COLUMN_GAP)
