"""From bytes to text: compression and character encodings."""

import codecs
import gzip
import io
import re
import shutil
import tempfile
from pathlib import Path
from typing import IO, cast

import charset_normalizer

from gmulab.errors import GmulabError

BLOCK = 1 << 20
# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
WINDOWS_CODE_PAGES = [f"cp{page}" for page in (*range(1250, 1259), 874, 932, 949, 950)] + ["gb18030"]


def open_bytes(path: Path) -> IO[bytes]:
    """The contents of `path`, unzipped if it is gzipped, whatever its name."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


def open_seekable(path: Path) -> IO[bytes]:
    """As `open_bytes`, for formats that are read out of order: each step back would unzip the file again."""
    file = open_bytes(path)
    if not isinstance(file, gzip.GzipFile):
        return file
    with file:
        unzipped = tempfile.TemporaryFile()  # noqa: SIM115 (the caller owns it)
        shutil.copyfileobj(file, unzipped)
    return unzipped


def open_text(path: Path, encoding: str) -> IO[str]:
    try:
        codec = codecs.lookup(encoding).name
        "".encode(codec)  # Refuses codecs, such as "hex", that are not character encodings.
    except LookupError:
        raise GmulabError(f'--encoding "{encoding}" is unknown. Use a name such as utf-8, utf-16 or cp1252.') from None
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig" if codec == "utf-8" else codec, newline="")


def detect_encoding(path: Path) -> str:
    """The Unicode encoding that the file is in, or else the likeliest Windows code page."""
    with open_bytes(path) as file:
        block = file.read(BLOCK)
        if marked := [encoding for mark, encoding in MARKS.items() if block.startswith(mark)]:
            return marked[0]
        even, odd = block[::2].count(0), block[1::2].count(0)
        if abs(even - odd) > len(block) / 10:
            return "utf-16-be" if even > odd else "utf-16-le"
        # The first accent may lie far down, so all of the file is checked.
        decoder = codecs.getincrementaldecoder("utf-8")()
        while block:
            try:
                decoder.decode(block)
            except UnicodeDecodeError:
                return _code_page(block)
            block = file.read(BLOCK)
    return "utf-8"


def _code_page(block: bytes) -> str:
    words = list(dict.fromkeys(re.findall(rb"[^,;\t\r\n\"]*[\x80-\xff][^,;\t\r\n\"]*", block[:-4] or block)))
    sample = b" ".join(words[:2000])
    # Western text has lone accents among ASCII letters. A detector has too little to go on there, and guesses wildly.
    runs = re.findall(rb"[\x80-\xff]+", sample)
    western = sum(map(len, runs)) <= 1.5 * len(runs) and not re.search(rb"[\x81\x8d\x8f\x90\x9d]", block)
    if western:
        return "cp1252"
    guess = charset_normalizer.from_bytes(sample, cp_isolation=WINDOWS_CODE_PAGES).best()
    return guess.encoding if guess else "latin-1"
