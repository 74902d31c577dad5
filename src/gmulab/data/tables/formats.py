"""Open a file, tell its format from its contents, since names mislead, and hand it to the reader for that format."""

import gzip
import io
import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from gmulab.data.tables.cells import BYTES, LIMITS, LINE, Cells, check_limit
from gmulab.data.tables.delimited import read_delimited
from gmulab.data.tables.options import ReadOptions
from gmulab.data.tables.typed_formats import parquet_parts, read_arff, read_parquet
from gmulab.data.tables.workbook import read_workbook
from gmulab.data.text import CODE_PAGES, detect_encoding
from gmulab.errors import GmulabError

UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a single image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc|Rar!": "compressed with something other than gzip",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb"\s*(\[\s*)?\{\s*\"": "JSON",
}


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> IO[bytes]:
    """The contents of `path`, unzipped if it is gzipped, whatever its name."""
    opener: Any = gzip.open if is_gzipped(path) else open
    return opener(path, "rb")


def read_cells(path: Path, options: ReadOptions, features: Sequence[str] = (), code_page: str | None = None) -> Cells:
    """The table in `path`.

    `features` is given when reading new rows to predict. It names the columns that they must have, and no target is
    needed. New rows that are not in Unicode are read in `code_page`, the training file's encoding, if that is given.
    """
    if path.is_dir():
        return read_parquet({part.relative_to(path).as_posix(): part for part in parquet_parts(path)})
    with open_bytes(path) as file:
        start = file.read(256)
        what = next((what for pattern, what in UNSUPPORTED.items() if re.match(pattern, start)), None)
        if what:
            raise GmulabError(f"this is {what}. Save the table as CSV, TSV, ARFF, Parquet or xlsx.")
        binary = re.match(rb"PAR1[^\w,;\t]|PK\x03\x04", start)
        lines = _measure(path, text=not binary)
        file.seek(0)
        if binary:
            whole = io.BytesIO(file.read())
            return read_workbook(whole, options, features) if start[:2] == b"PK" else read_parquet({"": whole})
        code_pages = [] if code_page else CODE_PAGES
        encoding = options.encoding or detect_encoding(file.read(), code_pages) or code_page or "utf-8"
    try:
        cells = _read_text(path, encoding, lines, options, features)
    except UnicodeError as error:
        raise GmulabError(f"this is not text in {encoding} ({error}). Name its encoding with --encoding.") from None
    cells.encoding = "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding
    cells.notes[0] += f" in {cells.encoding}{'' if cells.encoding == 'utf-8' else ' (--encoding names another)'}."
    return cells


def _read_text(path: Path, encoding: str, lines: int, options: ReadOptions, features: Sequence[str]) -> Cells:
    try:
        file = io.TextIOWrapper(open_bytes(path), encoding)
    except LookupError:
        raise GmulabError(f'--encoding "{encoding}" is unknown. Use a name such as utf-8, utf-16 or cp1252.') from None
    with file:
        # A codec that --encoding names, such as utf-8, leaves the byte-order mark in the text.
        text = chain([file.readline().removeprefix("\ufeff")], file)
        head = []
        for line in text:
            head.append(line)
            if line.strip() and not line.lstrip().startswith("%"):
                break
        if head[-1].lstrip().lower().startswith("@relation"):
            return read_arff(chain(head, text), lines)
        return read_delimited(chain(head, text), lines, options, features)


def _measure(path: Path, *, text: bool) -> int:
    """Check the limits before anything is kept in memory. Returns the number of lines."""
    size = 0
    lines = 0
    with open_bytes(path) as file:
        while block := file.read(1 << 18):
            rest = file.readline(LIMITS[LINE] + 1)
            block += rest
            size += len(block)
            check_limit(BYTES, size)
            if text:
                check_limit(LINE, 0 if b"\r" in rest[:-2] else len(rest))
                line_end = ord("\n" if b"\n" in block else "\r")
                lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == line_end))
                check_limit("rows", lines)
    return lines
