"""Most columns are plain numbers or ISO dates, which Arrow reads many times faster than Python."""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gmulab.data.tables.cells import GAPS
from gmulab.data.tables.dates import to_days
from gmulab.data.tables.numbers import Readings

PLAIN = re.compile(r"(?m)^ *(?:(?P<date>\d{4}-\d\d-\d\d)|(?P<number>[-+]?\d*[.,]?\d+([eE][-+]?\d+)? *$))")
NOT_THOUSANDS = re.compile(r"[.,](\d{0,2}|\d{4,})(\D|$)|(^|\D)(0\d*|\d{4,})?[.,]|[.,]\d+[eE]")
ZONE = re.compile(r":[\d.]+[-+Z]")


class Look(NamedTuple):
    """What a column's first cells suggest about the whole column.

    `kind` is "number" or "date". `bare` says that the cells have no gaps or padding. For numbers, `mark` is the point
    or comma that they contain, if any, and `settled` says that it cannot be a thousands separator. For dates, `mark` is
    "UTC" if they have a time zone.
    """

    kind: str
    bare: bool
    mark: str | None
    settled: bool


def look_at(text: pa.ChunkedArray) -> Look | None:
    cells = text.slice(0, 12).to_pylist()
    sample = "\n".join(filter(None, cells))
    match = PLAIN.search(sample)
    if not match:
        return None
    bare = not sample.strip("0123456789-+.,:eE\n") and GAPS.isdisjoint(cells)
    if not bare:
        sample = "\n".join(re.findall(r".*\d.*", sample))
    if match.lastgroup == "date":
        return Look("date", bare, "UTC" if ZONE.search(sample) else None, True)
    mark = "," if "," in sample else "." if "." in sample else None
    return Look("number", bare, mark, bool(mark and NOT_THOUSANDS.search(sample)))


def read_plain(text: pa.ChunkedArray, look: Look) -> Readings:
    """Read ISO 8601, or digits with one kind of mark. Raises ArrowInvalid on anything else."""
    if look.kind == "date":
        return {"": to_days(text.cast(pa.timestamp("us", look.mark)))}
    style, mark, other = ("comma", ",", "point") if look.mark == "," else ("point", ".", "comma")
    pointed = text if mark == "." else pc.replace_substring(pc.replace_substring(text, ".", "?"), ",", ".")
    values = pointed.cast(pa.float64()).to_numpy()
    if not look.mark and not pc.any(pc.match_substring(text, mark)).as_py():
        return {style: values, other: values}
    if look.settled or pc.any(pc.match_substring_regex(text, NOT_THOUSANDS.pattern)).as_py():
        return {style: values}
    return {style: values, other: pc.replace_substring(text, mark, "").cast(pa.float64()).to_numpy()}
