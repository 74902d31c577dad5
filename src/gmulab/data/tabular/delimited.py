"""CSV, TSV and their relatives."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from gmulab.data.tabular.cells import Cells, Row
from gmulab.data.tabular.layout import HEAD, lay_out, names_target
from gmulab.data.tabular.options import ReadOptions
from gmulab.data.tabular.text import open_text
from gmulab.errors import GmulabError

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
LONGEST_CELL = 1 << 24


def read_delimited(path: Path, encoding: str, options: ReadOptions) -> Cells:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    with open_text(path, encoding) as file:
        head = list(itertools.islice(file, HEAD))
        separator = _separator(head, options)
        cells = lay_out(_rows(itertools.chain(head, file), separator), options)
    # Where fractions take a comma, spreadsheets separate cells with something else.
    cells.decimal_point = separator == ","
    name = next((name for name, character in SEPARATORS.items() if character == separator), f'"{separator}"')
    cells.notes.insert(0, f"Read as {name}-separated text in {encoding}.")
    return cells


def _separator(head: list[str], options: ReadOptions) -> str:
    if options.separator is not None:
        separator = {**SEPARATORS, r"\t": "\t"}.get(options.separator, options.separator)
        if len(separator) != 1 or separator in '"\r\n':
            raise GmulabError(f"--separator takes one character, or one of {', '.join(SEPARATORS)}.")
        return separator
    if head and (declared := re.fullmatch(r'"?sep=(.)"?\r?\n?', head[0], re.IGNORECASE)):
        return declared[1]

    def evidence(separator: str) -> tuple[bool, float]:
        rows = [row for row in csv.reader(head, delimiter=separator, skipinitialspace=True) if len(row) > 1]
        if not rows:
            return False, 0
        width, count = Counter(map(len, rows)).most_common(1)[0]
        # Spaces are everywhere, so they separate cells only where nothing else does.
        return any(len(row) == width and names_target(row, options.target) for row in rows), count * (separator != " ")

    return max(SEPARATORS.values(), key=evidence)


def _rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    # Without `strict`, a quote that is never closed would swallow the rest of the file in silence.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise GmulabError(
            f"the row that starts on line {line} has unbalanced quotes ({error}). "
            'Close the quote, write a quote inside a value as "", or set --separator.'
        ) from None
