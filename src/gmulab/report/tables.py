"""A table as Markdown, as LaTeX and as a picture."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from pylatexenc.latexencode import unicode_to_latex

# In points.
_FONT, _LINE, _GAP, _MARGIN = 8.5, 13.0, 12.0, 10.0


@dataclass(frozen=True)
class Panel:
    """A grid of text. Its first `labels` columns name the rows."""

    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int

    @classmethod
    def of(cls, title: str, frame: pd.DataFrame) -> "Panel":
        names = [name or "" for name in frame.index.names]
        header = [*names, *(" ".join(map(str, c)) if isinstance(c, tuple) else c for c in frame.columns)]
        rows = [
            [*(key if isinstance(key, tuple) else [key]), *cells]
            for key, cells in zip(frame.index, frame.to_numpy(dtype=object), strict=True)
        ]
        return cls(title, [_line(cell) for cell in header], [[_line(cell) for cell in row] for row in rows], len(names))


def _line(cell: object) -> str:
    return " ".join(str(cell).split())


def markdown(title: str, caption: str, panels: Sequence[Panel]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text)

    blocks = [f"**{escape(title)}.** {escape(caption)}"]
    for panel in panels:
        rule = [":--" if column < panel.labels else "--:" for column in range(len(panel.header))]
        header, *rows = [[escape(cell) for cell in row] for row in (panel.header, *panel.rows)]
        blocks += [f"*{escape(panel.title)}*"] if panel.title else []
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))
    return "\n\n".join(blocks) + "\n"


def latex(title: str, caption: str, panels: Sequence[Panel]) -> str:
    def escape(text: str) -> str:
        return unicode_to_latex(text, unknown_char_policy="unihex", unknown_char_warning=False)

    def row(cells: Sequence[str]) -> str:
        # The braces stop a leading [ or * from being read as part of the line break before it.
        return "{}" + " & ".join(map(escape, cells)) + r" \\"

    lines = [r"% Needs \usepackage[T1]{fontenc} and \usepackage{amsmath,amssymb,booktabs,graphicx}."]
    if not panels:
        lines += [r"\begin{table}[htbp]", rf"\caption{{{escape(f'{title}. {caption}')}}}", r"\end{table}"]
    for index, panel in enumerate(panels):
        # Each panel floats alone, since together they may not fit on a page.
        heading = f"{title}. {caption}" if index == 0 else f"{title}, continued."
        lines += [r"\begin{table}[htbp]", r"\centering\small", rf"\caption{{{escape(heading)}}}"]
        lines += [rf"\textit{{{escape(panel.title)}}}\par\smallskip"] if panel.title else []
        alignment = "l" * panel.labels + "r" * (len(panel.header) - panel.labels)
        lines += [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
        ]
        lines += [r"\toprule", row(panel.header), r"\midrule", *map(row, panel.rows), r"\bottomrule"]
        lines += [r"\end{tabular}}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def picture(title: str, caption: str, panels: Sequence[Panel], least_width: float = 340) -> Figure:
    widths = [_column_widths(panel) for panel in panels]
    width = max([least_width, *map(sum, widths)])
    heading, footing = _wrap(title, width, bold=True), _wrap(caption, width)
    lines = len(heading) + len(footing) + sum(len(p.rows) + 2 + bool(p.title) for p in panels) + 0.5
    page = _Page(width, lines * _LINE)
    for line in heading:
        page.write([line], [0], bold=True)
    for panel, columns in zip(panels, widths, strict=True):
        page.y -= _LINE / 2
        if panel.title:
            page.write([panel.title], [0], bold=True)
        edges = [0, *accumulate(columns)]
        anchors = [edges[i] if i < panel.labels else edges[i + 1] for i in range(len(columns))]
        page.rule(edges[-1], 0.9)
        page.write(panel.header, anchors, bold=True, left=panel.labels)
        page.rule(edges[-1], 0.5)
        for row in panel.rows:
            page.write(row, anchors, left=panel.labels)
        page.rule(edges[-1], 0.9)
        page.y -= _LINE / 2
    page.y -= _LINE / 2
    for line in footing:
        page.write([line], [0])
    return page.figure


class _Page:
    """A figure that is written from the top down, in points."""

    def __init__(self, width: float, height: float) -> None:
        # With any layout engine, even an idle one, saving would draw everything twice.
        with rc_context({"figure.constrained_layout.use": False}):
            self.figure = Figure(figsize=((width + 2 * _MARGIN) / 72, (height + 2 * _MARGIN) / 72))
        self.y = height

    def write(self, cells: Sequence[str], anchors: Sequence[float], *, bold: bool = False, left: int = 1) -> None:
        for column, (cell, x) in enumerate(zip(cells, anchors, strict=True)):
            self.figure.text(
                (x + _MARGIN) / 72,
                (self.y + _MARGIN - 0.73 * _LINE) / 72,
                cell,
                ha="left" if column < left else "right",
                fontproperties=_font(bold),
                parse_math=False,
                transform=self.figure.dpi_scale_trans,
            )
        self.y -= _LINE

    def rule(self, width: float, thickness: float) -> None:
        x, y = [_MARGIN / 72, (width + _MARGIN) / 72], [(self.y + _MARGIN) / 72] * 2
        self.figure.add_artist(Line2D(x, y, color="black", linewidth=thickness, transform=self.figure.dpi_scale_trans))


def _font(bold: bool) -> FontProperties:
    return FontProperties(size=_FONT, weight="bold" if bold else "normal")


@cache
def _width(text: str, bold: bool = False) -> float:
    return text_to_path.get_text_width_height_descent(text, _font(bold), ismath=False)[0]


def _column_widths(panel: Panel) -> list[float]:
    return [
        _GAP + max([_width(name, True), *(_width(row[column]) for row in panel.rows)])
        for column, name in enumerate(panel.header)
    ]


def _wrap(text: str, width: float, bold: bool = False) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        # Hinting makes text on a screen a little wider than its outline.
        if lines and _width(f"{lines[-1]} {word}", bold) <= 0.96 * width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
