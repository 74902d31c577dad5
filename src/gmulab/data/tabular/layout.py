"""Find the table on a page: the header under any titles, and the data among blank rows, comments and totals."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa

from gmulab.data.tabular.cells import Cells, Row, distinct_names, spool
from gmulab.data.tabular.options import ReadOptions, fold
from gmulab.errors import GmulabError

HEAD = 200
TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|summe:?|gesamt:?|average:?|mean:?")
NUMBER = re.compile(r"[-+]?[\d.,]+")


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def names_target(cells: list[str], target: str | None) -> bool:
    return target is not None and fold(target) in map(fold, cells)


def lay_out(rows: Iterable[Row], options: ReadOptions) -> Cells:
    """The cells of the table in `rows`, as text, with a note on each kind of line that was skipped."""
    remaining = (row for row in rows if "".join(row[1]).strip())
    head = list(itertools.islice(remaining, HEAD + (options.header_row or 0)))
    if not head:
        raise GmulabError("the file is empty. Export the table again.")
    skipped: dict[str, list[int]] = defaultdict(list)
    if options.header_row == 0:
        header, body = [str(position + 1) for position in range(len(head[0][1]))], head
    else:
        position = _header_position(head, options)
        header, body = head[position][1], head[position + 1 :]
        skipped["above the column names"] = [line for line, _ in head[:position]]
    if options.target and [cell.strip() for cell in header].count(options.target.strip()) > 1:
        raise GmulabError(f'several columns are named "{options.target}". Rename all but the target.')
    data = _without_totals(_data_rows(itertools.chain(body, remaining), header, skipped), skipped)
    column = spool(data, [pa.string()] * len(header))
    notes = [f"Skipped {_lines(lines)}: {why}." for why, lines in skipped.items() if lines]
    return Cells(distinct_names(header), column, notes, unit="line")


def _header_position(head: list[Row], options: ReadOptions) -> int:
    rows = [cells for _, cells in head]
    if options.header_row is not None:
        if options.header_row not in (lines := [line for line, _ in head]):
            raise GmulabError(f"--header-row {options.header_row} is an empty line. Lines are counted from 1.")
        return lines.index(options.header_row)
    usual = Counter(map(filled, rows)).most_common(1)[0][0]
    wide = [position for position, cells in enumerate(rows) if filled(cells) > max(1, usual / 2)]
    if not wide:
        raise GmulabError("only one column was found. Name the character between the columns with --separator.")
    first = next((position for position in wide if filled(rows[position]) >= usual - 1), wide[0])
    named = [
        position
        for position in wide
        if names_target(rows[position], options.target) and (position <= first or not _is_data(rows, position))
    ]
    # A line such as "Target: plan" above the table also names the target, but is narrower than the header.
    return max(named, key=lambda position: min(usual, filled(rows[position]))) if named else first


def _is_data(rows: list[list[str]], position: int) -> bool:
    """Whether a row is mostly numbers, or values that recur in their columns."""
    cells = rows[position]
    others = {pair for other in rows[:position] + rows[position + 1 :] for pair in enumerate(other)}
    alike = sum(bool(NUMBER.fullmatch(cell.strip())) or (column, cell) in others for column, cell in enumerate(cells))
    return alike > len(cells) / 2


def _data_rows(rows: Iterable[Row], header: list[str], skipped: dict[str, list[int]]) -> Iterator[Row]:
    width = len(header)
    named = max(position for position, name in enumerate(header, 1) if name.strip())
    remark = None
    for line, cells in rows:
        if cells == header:
            skipped["the column names again"].append(line)
        elif (len(cells) == 1 or width > 2) and not any(cells[1:]):
            skipped["nothing beyond the first cell"].append(line)
            if len(cells) == 1 and not cells[0].startswith("#"):
                remark = remark or line
        elif remark:
            # A remark may follow the table. Inside it, such a line is more likely a damaged row.
            raise _ragged(remark, 1, width)
        elif len(cells) == width:
            yield line, cells
        elif len(cells) < named or filled(cells[width:]):
            raise _ragged(line, len(cells), width)
        else:
            yield line, (cells + [""] * width)[:width]


def _ragged(line: int, found: int, width: int) -> GmulabError:
    return GmulabError(
        f"line {line} has {found} cells, but the header has {width}. Mend the line (a value that holds the separator "
        "needs quotes), or set --separator or --header-row."
    )


def _without_totals(rows: Iterator[Row], skipped: dict[str, list[int]]) -> Iterator[Row]:
    """Drop rows at the end that are labelled as totals, unless the same label opens a row of data."""
    held: list[Row] = []
    values: set[str] = set()
    for row in rows:
        label = next(cell for cell in row[1] if cell.strip()).strip().casefold()
        held.append(row)
        if TOTAL.fullmatch(label) and label not in values and len(held) <= 3:
            continue
        values.update(cell.strip().casefold() for _, cells in held[:-1] for cell in cells)
        yield from held
        held = []
    skipped["totals"] = [line for line, _ in held]


def _lines(lines: list[int]) -> str:
    if len(lines) == 1:
        return f"line {lines[0]}"
    return f"lines {', '.join(map(str, lines[:5]))}" + (f" and {len(lines) - 5} more" if len(lines) > 5 else "")
