"""Tell a file's format from its contents, since names mislead, and hand it to the reader for that format."""

import re
import zipfile
import zlib
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from gmulab.data.tabular.cells import Cells
from gmulab.data.tabular.delimited import read_delimited
from gmulab.data.tabular.options import ReadOptions
from gmulab.data.tabular.text import detect_encoding, open_bytes, open_text
from gmulab.data.tabular.typed_formats import read_arff, read_parquet
from gmulab.data.tabular.workbook import read_workbook
from gmulab.errors import GmulabError

# What a decompressor or parser raises on a file that was cut short or overwritten.
DAMAGE = (EOFError, OSError, ParseError, zipfile.BadZipFile, zlib.error, pa.ArrowException)
UNSUPPORTED = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a single image",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc|Rar!": "compressed with something other than gzip",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb"\s*(\[\s*)?\{\s*\"": "JSON",
}


def read_cells(path: Path, options: ReadOptions) -> Cells:
    with open_bytes(path) as file:
        start = file.read(256)
    if start.startswith(b"PAR1") and not start[4:5].isalnum() and start[4:5] not in b",;\t":
        return read_parquet(path)
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(path, options)
    for pattern, what in UNSUPPORTED.items():
        if re.match(pattern, start):
            raise GmulabError(f"this is {what}. Save the table as CSV, TSV, ARFF, Parquet or xlsx.")
    encoding = options.encoding or detect_encoding(path)
    try:
        with open_text(path, encoding) as text:
            opening = next((line.strip() for line in text if line.strip() and line.lstrip()[0] != "%"), "")
        if opening.lower().startswith("@relation"):
            return read_arff(path, encoding)
        return read_delimited(path, encoding, options)
    except UnicodeError as error:
        raise GmulabError(f"this is not text in {encoding} ({error}). Name its encoding with --encoding.") from None
