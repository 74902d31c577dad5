"""A table as LaTeX, in 8-point type. One that a page can hold floats, and any other runs on over pages.

All lengths are in points.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from matplotlib import get_data_path
from pylatexenc.latexencode import unicode_to_latex

from gmulab.report.layout import Column, Part, Pieces, Typeface, fit, lines, measure, words
from gmulab.report.tables import Panel

PACKAGES = r"\usepackage[T1]{fontenc}\usepackage{amsmath,amssymb,array,booktabs,longtable,pdflscape}"
# The text block of the class `article`, which is narrower than most journals', less a little for errors of measuring.
_WIDTH = 340.0
_HEIGHT = 540.0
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
    upright = fit(panels, _WIDTH, typeface)
    # The caption is in the document's own type, which may be half as large again.
    caption_height = 2 * _LINE * typeface.cell(f"{title}. {caption}") / _WIDTH
    if caption_height + sum(_height(part, typeface) for part in upright) < 0.9 * _HEIGHT:
        body = _floating(heading, upright, typeface)
    else:
        sideways = fit(panels, _HEIGHT, typeface)
        body = _running(heading, upright, typeface)
        # Turning the page is worth it only if many more columns then stay side by side.
        if 1.5 * len(sideways) < len(upright):
            body = [r"\begin{landscape}", *_running(heading, sideways, typeface), r"\end{landscape}"]
    return "\n".join([f"% Needs {PACKAGES}", *body]) + "\n"


def _floating(heading: str, parts: Sequence[Part], typeface: Typeface) -> list[str]:
    body = [r"\begin{table}[htbp]", r"\centering", heading, _TYPE]
    for part in parts:
        body += [r"\par\medskip", _spacing(part)]
        if part.title:
            body.append(rf"\textit{{{_escaped(part.title)}}}\par\smallskip")
        body += [rf"\begin{{tabular}}{{{_columns(part)}}}", *_header(part), *_rows(part, typeface)]
        body += [r"\bottomrule", r"\end{tabular}"]
    return [*body, r"\end{table}"]


def _running(heading: str, parts: Sequence[Part], typeface: Typeface) -> list[str]:
    if not parts:
        return _floating(heading, parts, typeface)
    body = [r"\begingroup", _TYPE, r"\setlength{\LTcapwidth}{\linewidth}"]
    for index, part in enumerate(parts):
        head = _header(part)
        if part.title:
            title = _cell(words(part.title, part.width, typeface.cell))
            box = rf"\parbox[b]{{{part.width:.1f}pt}}{{\raggedright\itshape {title}}}"
            # With a width of its own, the title would stretch the last column until LaTeX had run again.
            head.insert(0, rf"\multicolumn{{{len(part.columns)}}}{{@{{}}l}}{{\makebox[0pt][l]{{{box}}}}} \\")
        if index:
            # Every longtable takes a number, and these are all one table.
            body.append(r"\addtocounter{table}{-1}")
        body += [_spacing(part), rf"\begin{{longtable}}{{{_columns(part)}}}"]
        if not index:
            body += [rf"{heading} \\", *head, r"\endfirsthead"]
        body += [*head, r"\endhead", r"\bottomrule", r"\endfoot", *_rows(part, typeface), r"\end{longtable}"]
    return [*body, r"\endgroup"]


def _spacing(part: Part) -> str:
    return rf"\setlength{{\tabcolsep}}{{{part.gap / 2:.2f}pt}}"


def _columns(part: Part) -> str:
    return "@{}" + "".join(map(_column, part.columns)) + "@{}"


def _column(column: Column) -> str:
    if not column.wraps:
        return "l" if column.left_aligned else "r"
    ragged = r"\raggedright" if column.left_aligned else r"\raggedleft"
    return rf">{{{ragged}\arraybackslash}}p{{{column.width:.1f}pt}}"


def _header(part: Part) -> list[str]:
    return [r"\toprule", _row([column.header for column in part.columns]), r"\midrule"]


def _rows(part: Part, typeface: Typeface) -> list[str]:
    # Rows of several lines need more air between them than their own lines have.
    air = r"\addlinespace[3pt]" if any(_line_count(part, row, typeface) > 1 for row in part.rows) else ""
    return [(air if index else "") + _row(row, part.bold_columns(index)) for index, row in enumerate(part.rows)]


def _row(cells: Sequence[Pieces], bold: Sequence[int] = ()) -> str:
    texts = [rf"\textbf{{{_cell(cell)}}}" if index in bold else _cell(cell) for index, cell in enumerate(cells)]
    # The braces stop a leading [ or * from being read as part of the line break before it.
    return "{}" + " & ".join(texts) + r" \\"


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
    """At most how tall `part` is."""
    rows = [[column.header for column in part.columns], *part.rows]
    count = sum(_line_count(part, row, typeface) for row in rows)
    # The title, the rules and the space around them take about three lines.
    return _LINE * (count + 3) + 3 * len(rows)


def _typeface() -> Typeface:
    """Computer Modern, which is wider than Times. Its 8-point design is 7% wider than this 10-point one scaled down."""
    in_ascii = measure(str(Path(get_data_path(), "fonts", "ttf", "cmr10.ttf")), 1.08 * _SIZE)

    def width(text: str) -> float:
        # The font file has other glyphs at these places. TeX's are about as wide as its plus sign.
        printed = re.sub(r'[<>|\\{}_"±–μσα†“”°]', "+", _MINUS.sub("+", text))
        unknown = sum("U+" in _escaped(character) for character in printed if not character.isascii())
        # A character that LaTeX lacks is printed as its code, such as <U+8868>.
        return in_ascii(printed + "M" * 5 * unknown)

    return Typeface(width, width, _COLUMN_GAP)
