"""A table as rows of text, and as Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Panel:
    """A grid of text. Its first `labels` columns name the rows. `bold` lists the (row, column) of each bold cell."""

    title: str
    header: list[str]
    rows: list[list[str]]
    labels: int
    bold: Sequence[Sequence[int]] = ()

    @classmethod
    def of(cls, title: str, frame: pd.DataFrame, bold: Sequence[tuple[int, str]] = ()) -> "Panel":
        names = [name or "" for name in frame.index.names]
        header = [*names, *(" ".join(map(str, c)) if isinstance(c, tuple) else c for c in frame.columns)]
        rows = [
            [*(key if isinstance(key, tuple) else [key]), *cells]
            for key, cells in zip(frame.index, frame.to_numpy(dtype=object), strict=True)
        ]
        places = [[int(row), header.index(column)] for row, column in bold]
        texts = [[_line(cell) for cell in row] for row in rows]
        return cls(_line(title), [_line(cell) for cell in header], texts, len(names), places)


def _line(cell: object) -> str:
    return " ".join(str(cell).split())


def markdown(title: str, caption: str, panels: Sequence[Panel]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text)

    blocks = [f"**{escape(title)}.** {escape(caption)}"]
    for panel in panels:
        rule = [":--" if column < panel.labels else "--:" for column in range(len(panel.header))]
        header, *rows = [[escape(cell) for cell in row] for row in (panel.header, *panel.rows)]
        for row, column in panel.bold:
            rows[row][column] = f"**{rows[row][column]}**"
        blocks += [f"*{escape(panel.title)}*"] if panel.title else []
        blocks.append("\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows)))
    return "\n\n".join(blocks) + "\n"
