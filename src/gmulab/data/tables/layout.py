"""Find the table in a file or a sheet: its header below any titles, and its data among blanks, comments and footers."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, takewhile
from operator import methodcaller

import numpy as np
import pandas as pd
import pyarrow as pa

from gmulab.data.account import some
from gmulab.data.tables.cells import GAPS, Cells, check_shape, distinct_names
from gmulab.data.tables.options import ReadOptions, fold
from gmulab.data.tables.tsv import Row, filled, split_columns
from gmulab.errors import GmulabError

HEAD = 200
CELLS_PER_BATCH = 200_000
TOTAL = re.compile(r"(grand |sub-?)?tota+l[se]?\b|gesamt|(sum|summe|average|mean):?$")
NOTE = re.compile(r"[#*©]|\D+:( |$)|(source|note|export|generat|copyright)\w* ")
LETTER = re.compile(r".*[^\W\d_]{2}")


def count_named(text: str, options: ReadOptions, features: Sequence[str]) -> int:
    """How many of the columns that must be in the header are named in `text`."""
    wanted = set(map(fold, features or [options.target or ""])) - {""}
    # Most lines are plainly not the header, and folding each of their cells is slow.
    squeezed = {name.replace(" ", "") for name in wanted}
    likely = not text.isascii() or not squeezed.isdisjoint(text.lower().replace(" ", "").split("\t"))
    return len(wanted.intersection(map(fold, text.split("\t")))) if likely else 0


def take_head(rows: Iterator[Row], options: ReadOptions) -> list[Row]:
    """The first rows, in which to look for the header. Fewer are taken if the rows are long."""
    head = []
    size = 0
    least = options.header_row or 0
    for row in islice(rows, HEAD + least):
        head.append(row)
        size += len(row[1])
        if size > (20_000_000 if len(head) < 12 + least else 100_000):
            break
    return head


def cells_from_rows(rows: Iterator[Row], options: ReadOptions, features: Sequence[str]) -> Cells:
    """The table in `rows`, as text, with a note on each kind of line that was skipped."""
    # A new row whose cells are all gaps still needs a prediction.
    rows = (row for row in rows if row[1].strip() or (features and ("\t" in row[1] or len(features) == 1)))
    head = take_head(rows, options)
    if not head:
        raise GmulabError("the file is empty. Export the table again.")
    position = -1 if options.header_row == 0 else _header_position(head, options, features)
    body = head[position + 1 :]
    skipped: defaultdict[str, list[int]] = defaultdict(list)
    skipped["above the column names"] = [line for line, _ in head[: max(0, position)]]
    header_line = head[position][1] if position >= 0 else ""
    tabs = Counter(text.count("\t") for _, text in body or head).most_common(1)[0][0]
    header = header_line.split("\t") if position >= 0 else [str(number + 1) for number in range(tabs + 1)]
    # R's write.table names each row, and gives those names no cell in the header.
    longer = [text.split("\t") for _, text in body if text.count("\t") == tabs == len(header)]
    if any(cells[-1].strip() for cells in longer) and len({cells[0] for cells in longer}) == len(longer):
        header.insert(0, "")
    if options.target and [cell.strip() for cell in header].count(options.target.strip()) > 1:
        raise GmulabError(f'several columns are named "{options.target}". Rename all but the target.')
    wanted = fold(options.target or "")
    target = next((i for i, name in enumerate(header) if wanted and fold(name) == wanted), None)
    data = _without_footer(chain(body, rows), body, len(header), target, skipped["totals or notes below the table"])
    columns, lines = _parse(data, header, header_line, bool(features), skipped)
    names = distinct_names(header)
    used = {names[i]: cells for i, cells in enumerate(columns) if header[i].strip() or cells.null_count < len(cells)}
    nameless = names[: len(list(takewhile(lambda cell: not cell.strip(), header)))]
    notes = [f"Skipped line{'s' * (len(at) > 1)} {some(sorted(at))}: {why}." for why, at in skipped.items() if at]
    return Cells(used, lines, notes, nameless, unit="line")


def _header_position(head: list[Row], options: ReadOptions, features: Sequence[str]) -> int:
    lines, rows = zip(*head, strict=True)
    if options.header_row is not None:
        if options.header_row not in lines:
            raise GmulabError(f"--header-row {options.header_row} is an empty line. Lines are counted from 1.")
        return lines.index(options.header_row)
    named = [count_named(text, options, features) for text in rows]
    if features and any(named):
        return named.index(max(named))
    counts = list(map(filled, rows))
    usual = Counter(counts).most_common(1)[0][0]
    wide = [position for position, count in enumerate(counts) if count > max(1, usual / 2)]
    if not wide:
        raise GmulabError("only one column was found. Name the character between the columns with --separator.")
    first = next((position for position in wide if counts[position] >= usual - 1), wide[0])
    headers = [i for i, count in enumerate(counts) if named[i] and count > 1 and (i <= first or not _is_data(rows, i))]
    # Of the lines that name the target, take the widest, and then the one with the most distinct cells. A title such as
    # "Target: plan" is narrower than the header, and a row of merged cells above the header repeats its values.
    return max(headers, key=lambda i: (min(usual, counts[i]), len(set(rows[i].split("\t")))), default=first)


def _is_data(rows: Sequence[str], position: int) -> bool:
    """Whether a row is mostly numbers, or values that recur in their columns."""
    others = {pair for other in (*rows[:position], *rows[position + 1 :]) for pair in enumerate(other.split("\t"))}
    alike = [pair in others or re.fullmatch(r"[-+\d., ]+", pair[1]) for pair in enumerate(rows[position].split("\t"))]
    return sum(map(bool, alike)) > len(alike) / 2


def _without_footer(
    rows: Iterator[Row], head: list[Row], width: int, target: int | None, skipped: list[int]
) -> Iterator[Row]:
    """Yield `rows` without the totals and notes at their end, whose line numbers are added to `skipped`.

    A row's label is its first cell that is not a gap. The last row is dropped, again and again, for as long as its
    label or its shape shows that it is not data like the rows in `head`.
    """
    tail = deque(islice(rows, HEAD))
    for row in rows:
        tail.append(row)
        yield tail.popleft()

    def column(position: int, sample: Iterable[Row]) -> list[str]:
        return [fold((text + "\t" * width).split("\t", position + 1)[position]) for _, text in sample]

    while len(tail) > 1:
        line = tail[-1][0]
        cells = [fold(cell) for cell in tail[-1][1].split("\t")]
        position, label = next(((i, cell) for i, cell in enumerate(cells[:width]) if cell not in GAPS), (0, ""))
        above = [cell for cell in column(position, head[: 1 + len(head) // 2]) if cell not in GAPS]
        unlike = {kind for kind in (TOTAL, NOTE, LETTER) if kind.match(label) and not any(map(kind.match, above))}
        if not any(cells) or (above and unlike >= {TOTAL, LETTER}):
            footer = True
        elif len(cells) != width and (len(cells) < width or any(cells[width:])):
            after_blank = line - tail[-min(10, len(tail))][0] >= min(10, len(tail))
            footer = len(cells) == 1 or bool(unlike or (after_blank and LETTER.match(label)))
        elif target is None:
            footer = "" in cells and bool(above) and (NOTE in unlike or (TOTAL in unlike and "total" in label))
        else:
            # A row such as "mean, 3.5, yes" is data if it has a class that other rows have.
            classes = column(target, {*head, *tail}) if unlike else []
            footer = bool(unlike) and (cells[target] in GAPS or classes.count(cells[target]) < 2)
        if not footer:
            break
        skipped.append(tail.pop()[0])
    yield from tail


def _data_rows(
    rows: Iterable[Row], header: list[str], header_line: str, new: bool, skipped: dict[str, list[int]]
) -> Iterator[Row]:
    width = len(header)
    named = max((position for position, name in enumerate(header, 1) if name.strip()), default=0)
    for line, text in rows:
        found = text.count("\t") + 1
        if text == header_line:
            skipped["the column names again"].append(line)
        elif found > 1 and width > 2 and not new and "\t" not in text.rstrip():
            skipped["nothing beyond the first cell"].append(line)
        elif found == width:
            yield line, text
        elif text.startswith("#") or not text.strip():
            skipped["comments"].append(line)
        elif found >= named and text.rstrip().count("\t") < width:
            yield line, "\t".join((text + "\t" * width).split("\t")[:width])
        else:
            raise GmulabError(
                f"line {line} has {found} cells, but the header has {width}. Mend the line (a value that holds the "
                "separator needs quotes), or set --separator or --header-row."
            )


def _parse(
    rows: Iterator[Row], header: list[str], header_line: str, new: bool, skipped: dict[str, list[int]]
) -> tuple[list[pa.ChunkedArray], pd.Index]:
    """The columns, as text with nulls for empty cells, and the rows' line numbers."""
    width = len(header)
    batches = []
    lines: list[int] = []
    ends_empty = methodcaller("endswith", "\t" * (width - 1))
    while batch := dict(islice(rows, max(HEAD, CELLS_PER_BATCH // width))):
        check_shape(len(lines) + len(batch), width)
        texts = [*batch.values()]
        columns = []
        # Checking row by row is slow, so a batch is split in one go unless it might have a row that is not data.
        if all(texts) and header_line not in texts and not any(map(ends_empty, texts)):
            with suppress(pa.ArrowInvalid):
                columns = split_columns(texts, width)
        if not columns:
            batch = dict(_data_rows(batch.items(), header, header_line, new, skipped))
            columns = split_columns([*batch.values()], width) if batch else []
        if columns:
            batches.append(columns)
        lines += batch
    if not batches:
        raise GmulabError("there are column names but no rows of data. Export the table again.")
    whole = [pa.chunked_array([*chain(*parts)], pa.string()) for parts in zip(*batches, strict=True)]
    return whole, pd.Index(np.array(lines))
