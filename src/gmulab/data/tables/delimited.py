"""CSV and its relatives, rewritten line by line as plain TSV: with tabs between cells, and no quoting."""

import copy
import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, tee
from statistics import median_low

from gmulab.data.tables.cells import LIMITS, LINE, Cells, check_shape
from gmulab.data.tables.layout import cells_from_rows, count_named, take_head
from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.tsv import Row, to_tsv
from gmulab.errors import GmulabError

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}


def read_delimited(file: Iterator[str], lines: int, options: ReadOptions, features: Sequence[str]) -> Cells:
    csv.field_size_limit(max(csv.field_size_limit(), LIMITS[LINE]))
    head = [line for _, line in take_head(enumerate(file, 1), options)]
    separator = _separator(head, options, features)
    check_shape(lines, 1 + median_low([text.count("\t") for _, text in _rows(head, separator)] or [0]))
    cells = cells_from_rows(_rows(chain(head, file), separator, strict=True), options, features)
    # In locales with a decimal comma, spreadsheets use another separator. So commas between cells imply a decimal
    # point.
    cells.decimal_point = separator == ","
    name = next((name for name, character in SEPARATORS.items() if character == separator), f'"{separator}"')
    cells.notes.insert(0, f"Read as {name}-separated text")
    return cells


def _separator(head: list[str], options: ReadOptions, features: Sequence[str]) -> str:
    if options.separator is not None:
        separator = {**SEPARATORS, r"\t": "\t"}.get(options.separator, options.separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise GmulabError(f"--separator takes one character, or one of {', '.join(SEPARATORS)}.")
        return separator
    declared = re.fullmatch(r'"?sep=(.)"?\n?', head[0], re.IGNORECASE) if head else None
    if declared:
        return declared[1]

    def evidence(separator: str) -> tuple[int, float]:
        rows = [text for _, text in _rows(head, separator) if "\t" in text or len(features) == 1]
        tabs, count = max(Counter(text.count("\t") for text in rows).items(), key=lambda n: n[1], default=(0, 0))
        # R writes a header that is one cell shorter than the rows. With no header, columns are named by their numbers.
        headers = [text for text in rows if 0 <= tabs - text.count("\t") <= 1]
        headers = [to_tsv(map(str, range(1, tabs + 2)))] if options.header_row == 0 else headers
        named = max((count_named(text, options, features) for text in headers), default=0)
        # Spaces are everywhere, so they separate cells only where nothing else does.
        return named, count / (4 if separator == " " else 1)

    marks = [mark for mark in SEPARATORS.values() if mark == "," or mark in "".join(head)]
    return max(marks, key=evidence) if len(marks) > 1 else ","


def _rows(file: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[Row]:
    (lines,) = tee(enumerate(file, 1), 1)  # A copy of this iterator can look ahead.
    for number, line in lines:
        if separator == " ":
            line = " ".join(filter(None, line.rstrip("\n").replace("\t", " ").split(" "))) + "\n"
            line = line.replace('\\"', '""')  # R's way to write a quote in a value.
        if '"' not in line:
            line = line if separator == "\t" else line.replace("\t", " ").replace(separator, "\t")
            yield number, line.rstrip("\n")
            continue
        quoted = _unquote(line, (ahead for _, ahead in copy.copy(lines)), separator)
        if quoted:
            values, further_lines = quoted
            yield number, to_tsv(values)
            list(islice(lines, further_lines))  # They were a part of this row.
        else:
            mark = re.escape(separator)
            cells = re.findall(rf'(?:^|{mark}) *(?:"((?:[^"]|"")*)" *(?={mark}|$)|([^{mark}\n]*))', line)
            if strict and separator != "\t" and re.fullmatch('"[^"]+', cells[-1][1]):
                raise GmulabError(f"line {number} has unbalanced quotes. Close the quote, or set --separator.")
            yield number, to_tsv(inside.replace('""', '"') + written for inside, written in cells)


def _unquote(line: str, following: Iterator[str], separator: str) -> tuple[list[str], int] | None:
    """The cells of a row, and how many more lines they take. None if some of its quotes are part of a value."""
    reader = csv.reader(chain([line], following), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
        more = reader.line_num - 1
    except csv.Error:
        return None
    # Two stray quotes in one column, such as ditto marks, would make one cell of all the rows between them.
    joined = (cell.count(separator) for cell in cells if separator == "\t" or cell[:1] in (separator, "\n"))
    return None if more and max(joined, default=0) >= more * max(2, len(cells) - 1) else (cells, more)
