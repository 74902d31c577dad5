"""A table as LaTeX, in 8-point type. A table that is too tall for one page continues in further floats.

All lengths are in points.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from matplotlib import get_data_path
from pylatexenc.latexencode import unicode_to_latex

from gmulab.report.layout import Column, Part, Pieces, Typeface, fit, lines, measure
from gmulab.report.tables import Panel

PACKAGES = r"\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb,booktabs}"
# The size of the text block of LaTeX's `article` class, which is narrower than that of most journals. A little is taken
# off, because our measurements of text are approximate.
_WIDTH = 340.0
_HEIGHT = 500.0
# The height of the short caption on each float that continues a table.
_CONTINUED = 30.0
_FEWEST_ROWS = 3
_SIZE = 8
_LINE = 9.5
_COLUMN_GAP = 7.0
_TYPE = rf"\fontsize{{{_SIZE}}}{{{_LINE}}}\selectfont"
# A hyphen that starts a number is a minus sign.
_MINUS = re.compile(r"(?<![^ ~\[(])-(?=\d)")


def latex(name: str, title: str, caption: str, panels: Sequence[Panel]) -> str:
    """The table, with the label "tab:`name`"."""
    typeface = _typeface()
    # LaTeX gives the table a number of its own.
    title = re.sub(r"^Table \d+: (.)", lambda start: start[1].upper(), title)
    label = re.sub(r"[^A-Za-z0-9_.-]", "-", name)
    heading = rf"\caption[{{{_escaped(title)}}}]{{{_escaped(f'{title}. {caption}')}}}\label{{tab:{label}}}"
    # The caption is set in the document's own font size, which may be 1.5 times the table's.
    caption_height = 2 * _LINE * typeface.cell(f"{title}. {caption}") / _WIDTH
    first, *others = _floats(fit(panels, _WIDTH, typeface), caption_height, typeface)
    body = _floating(heading, first, typeface)
    for parts in others:
        # Every caption advances LaTeX's table counter, so we step it back to keep one number for the whole table.
        continued = rf"\addtocounter{{table}}{{-1}}\caption[]{{{_escaped(title)}, continued.}}"
        body += _floating(continued, parts, typeface)
    return "\n".join([f"% Needs {PACKAGES}", *body]) + "\n"


def _floats(parts: Sequence[Part], caption_height: float, typeface: Typeface) -> list[list[Part]]:
    """Divide `parts` among floats that each fit a page. A part is split only if no float could hold it whole."""
    floats: list[list[Part]] = [[]]
    room = _HEIGHT - caption_height
    pending = list(parts)
    while pending:
        part = pending.pop(0)
        if _height(part, typeface) > _HEIGHT - _CONTINUED:
            counts = range(1, len(part.rows))
            fitting = [count for count in counts if _height(part.cut(0, count), typeface) <= room]
            if len(fitting) >= _FEWEST_ROWS:
                pending.insert(0, part.cut(fitting[-1], len(part.rows)))
                part = part.cut(0, fitting[-1])
        if _height(part, typeface) > room and room < _HEIGHT - _CONTINUED:
            pending.insert(0, part)
            floats.append([])
            room = _HEIGHT - _CONTINUED
        else:
            floats[-1].append(part)
            room -= _height(part, typeface)
    return floats


def _floating(heading: str, parts: Sequence[Part], typeface: Typeface) -> list[str]:
    body = [r"\begin{table}[htbp]", r"\centering", heading, _TYPE]
    for part in parts:
        body += [r"\par\medskip", _spacing(part)]
        if part.title:
            body.append(rf"\textit{{{_escaped(part.title)}}}\par\smallskip")
        alignments = "".join("l" if column.left_aligned else "r" for column in part.columns)
        body += [rf"\begin{{tabular}}{{@{{}}{alignments}@{{}}}}", *_header(part), *_rows(part, typeface)]
        body += [r"\bottomrule", r"\end{tabular}"]
    return [*body, r"\end{table}"]


def _spacing(part: Part) -> str:
    return rf"\setlength{{\tabcolsep}}{{{part.gap / 2:.2f}pt}}"


def _header(part: Part) -> list[str]:
    return [r"\toprule", _row(part, [column.header for column in part.columns]), r"\midrule"]


def _rows(part: Part, typeface: Typeface) -> list[str]:
    # If any row wraps, extra space between the rows shows where each row ends.
    air = r"\addlinespace[3pt]" if any(_line_count(part, row, typeface) > 1 for row in part.rows) else ""
    return [(air if index else "") + _row(part, row, part.bold_columns(index)) for index, row in enumerate(part.rows)]


def _row(part: Part, cells: Sequence[Pieces], bold: Sequence[int] = ()) -> str:
    texts = []
    for index, (column, cell) in enumerate(zip(part.columns, cells, strict=True)):
        text = rf"\textbf{{{_cell(cell)}}}" if index in bold else _cell(cell)
        texts.append(_wrapped(column, text) if column.wraps and len(cell) > 1 else text)
    # The braces stop a leading [ or * from being read as part of the line break before it.
    return "{}" + " & ".join(texts) + r" \\"


def _wrapped(column: Column, text: str) -> str:
    ragged = r"\raggedright" if column.left_aligned else r"\raggedleft"
    return rf"\parbox[t]{{{column.width:.1f}pt}}{{{ragged} {text}\strut}}"


def _cell(pieces: Pieces) -> str:
    """The text, in which TeX may end a line between the `pieces` and nowhere else."""
    text = ""
    for piece in pieces:
        if text and not text.endswith((" ", "-")):
            text += r"\allowbreak{}"
        text += _escaped(piece.rstrip()).replace(" ", "~") + " " * piece.endswith(" ")
    return _MINUS.sub("$-$", text)


def _escaped(text: str) -> str:
    return unicode_to_latex(text, unknown_char_policy="unihex", unknown_char_warning=False)


def _line_count(part: Part, row: Sequence[Pieces], typeface: Typeface) -> int:
    return max(len(lines(cell, column.width, typeface.cell)) for cell, column in zip(row, part.columns, strict=True))


def _height(part: Part, typeface: Typeface) -> float:
    """An upper bound on the height of `part`."""
    rows = [[column.header for column in part.columns], *part.rows]
    count = sum(_line_count(part, row, typeface) for row in rows)
    # The title, the rules and the space around them take about three lines.
    return _LINE * (count + 3) + 3 * len(rows)


def _typeface() -> Typeface:
    """Measure text in Computer Modern. That font is wider than Times, so the table fits in either.

    matplotlib ships the 10-point design. The 8-point design is 7% wider than that one scaled down, so we measure at a
    slightly larger size.
    """
    in_ascii = measure(str(Path(get_data_path(), "fonts", "ttf", "cmr10.ttf")), 1.08 * _SIZE)

    def width(text: str) -> float:
        # The font file has unrelated glyphs for these characters. TeX prints each about as wide as a plus sign.
        printed = re.sub(r'[<>|\\{}_"±–μσα†“”°]', "+", _MINUS.sub("+", text))
        unknown = sum("U+" in _escaped(character) for character in printed if not character.isascii())
        # A character that LaTeX lacks is printed as its code, such as <U+8868>.
        return in_ascii(printed + "M" * 5 * unknown)

    return Typeface(width, width, _COLUMN_GAP)
