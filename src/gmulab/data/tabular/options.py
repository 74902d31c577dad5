"""How to read a table. Each field is a key of a dataset's config entry, and an option of `gmulab compare`."""

import difflib
import unicodedata
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from gmulab.errors import GmulabError

MAX_SIZE_MB = 1024.0


class ReadOptions(BaseModel):
    """Only `target` is needed. The rest settle what a file leaves ambiguous, or overrule a guess."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    target: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(None, ge=0)
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    drop_rare_classes: bool = False
    max_size: float = Field(MAX_SIZE_MB, gt=0)


def fold(text: str) -> str:
    """`text` without the differences that people do not mean: case, padding, and the Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold().split())


def find_column(wanted: str, names: Sequence[str], option: str) -> str:
    """The column that a user means by `wanted`, which they gave to `option`."""
    if wanted in names:
        return wanted
    matches = [name for name in names if fold(name) == fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise GmulabError(f'{option} "{wanted}" could be any of {matches}. Spell it exactly as one of them.')
    spellings = {fold(name): name for name in names}
    if near := [f'"{spellings[key]}"' for key in difflib.get_close_matches(fold(wanted), spellings)]:
        hint = f"did you mean {' or '.join(near)}?"
    else:
        hint = f"the columns are {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}"
    raise GmulabError(
        f'{option} "{wanted}" is not a column ({hint}). '
        "If the names were read wrongly, set --header-row, --separator or --encoding."
    )


class OpenmlTask(BaseModel):
    """An OpenML task, and what is known of it beforehand. A copy that differs from these facts is refused.

    `mirror` is the name of its ARFF file in a mirror folder, less ".arff" or ".arff.gz". `columns` counts the target
    and any ignored columns, `shares` are the percentages of the largest and smallest class, and `md5` is that of
    OpenML's own file, which tells whether a mirror's rows are in OpenML's order.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    task: int = Field(gt=0)
    mirror: str | None = None
    rows: int | None = None
    columns: int | None = None
    shares: tuple[float, float] | None = None
    md5: str | None = None
