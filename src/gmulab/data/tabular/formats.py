"""Open a file, tell its format from its contents, since names mislead, and hand it to the reader for that format."""

import gzip
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np

from gmulab.data.tabular.cells import BYTES, LIMITS, LINE, Cells, check_limit
from gmulab.data.tabular.delimited import read_delimited
from gmulab.data.tabular.options import ReadOptions
from gmulab.data.tabular.typed_formats import parquet_parts, read_arff, read_parquet
from gmulab.data.tabular.workbook import read_workbook
from gmulab.errors import GmulabError

UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a single image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc|Rar!": "compressed with something other than gzip",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb"\s*(\[\s*)?\{\s*\"": "JSON",
}
# Western is the only Latin code page here: a few accents fit the others too, and Western files would be misread.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030"]
ENCODINGS += [f"cp{page}" for page in (1252, 1251, 1253, 1255, 1256, 874, 932, 949, 950)]


def open_bytes(path: Path) -> IO[bytes]:
    """The contents of `path`, unzipped if it is gzipped, whatever its name."""
    with path.open("rb") as file:
        opener: Any = gzip.open if file.read(2) == b"\x1f\x8b" else open
    return opener(path, "rb")


def read_cells(path: Path, options: ReadOptions, features: Sequence[str] = ()) -> Cells:
    """The table in `path`. With `features`, these are new rows: they have those columns, and need no target."""
    if path.is_dir():
        return read_parquet({part.relative_to(path).as_posix(): part for part in parquet_parts(path)})
    with open_bytes(path) as file:
        start = file.read(256)
        if what := next((what for pattern, what in UNSUPPORTED.items() if re.match(pattern, start)), None):
            raise GmulabError(f"this is {what}. Save the table as CSV, TSV, ARFF, Parquet or xlsx.")
        binary = re.match(rb"PAR1[^\w,;\t]|PK\x03\x04", start)
        lines, sample = _measure(path, text=not binary)
        if binary:
            whole = io.BytesIO(start + file.read())
            return read_workbook(whole, options, features) if start[:2] == b"PK" else read_parquet({"": whole})
    guess = chardet.detect(sample, include_encodings=ENCODINGS, compat_names=False)
    encoding = options.encoding or guess["encoding"] or "utf-8"
    try:
        "".encode(encoding)
    except LookupError:
        raise GmulabError(f'--encoding "{encoding}" is unknown. Use a name such as utf-8, utf-16 or cp1252.') from None
    try:
        with io.TextIOWrapper(open_bytes(path), re.sub(r"(?i)^utf.?8$", "utf-8-sig", encoding)) as text:
            opening = next((line.strip() for line in text if line.strip() and line.lstrip()[0] != "%"), "")
            text.seek(0)
            is_arff = opening.lower().startswith("@relation")
            cells = read_arff(text, lines) if is_arff else read_delimited(text, lines, options, features)
    except UnicodeError as error:
        raise GmulabError(f"this is not text in {encoding} ({error}). Name its encoding with --encoding.") from None
    cells.encoding = encoding = encoding.removesuffix("-sig")
    cells.notes[0] += f" in {encoding}{'' if encoding == 'utf-8' else ' (--encoding names another)'}."
    return cells


def _measure(path: Path, *, text: bool) -> tuple[int, bytes]:
    """Check the limits before anything is kept in memory.

    Returns the number of lines, and the first cells that are not plain ASCII: numbers would drown them for chardet.
    """
    size, lines, sample = 0, 0, b""
    with open_bytes(path) as file:
        while block := file.read(1 << 18) + (rest := file.readline(LIMITS[LINE] + 1)):
            check_limit(BYTES, size := size + len(block))
            if text:
                check_limit(LINE, 0 if b"\r" in rest[:-2] else len(rest))
                line_end = ord("\n" if b"\n" in block else "\r")
                check_limit("rows", lines := lines + int(np.count_nonzero(np.frombuffer(block, np.uint8) == line_end)))
                if not sample and (b"\0" in block or not block.isascii()):
                    sample = b",".join(filter(re.compile(rb"[\0\x80-\xff]").search, re.split(rb"[,;\t\r\n]", block)))
    return lines, sample
