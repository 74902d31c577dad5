"""How to read a table. Each field is a key of a dataset's config entry, and an option of `gmulab compare`."""

import difflib
import unicodedata
from collections.abc import Collection, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, Field, ValidationError

from gmulab.data.defaults import MAX_SIZE_MB
from gmulab.errors import GmulabError
from gmulab.strict import StrictModel

# Where an OpenML task's rows came from.
OFFICIAL = "OpenML's file"
UNVERIFIED = "a copy with unverified row order"
# Given as `time`, this stands for the order of the rows in the file.
ROW_ORDER = "row-order"

Model = TypeVar("Model", bound=StrictModel)
Words = Annotated[tuple[str, ...], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])]


class ReadOptions(StrictModel):
    """Only `target` is needed. The rest settle what a file leaves ambiguous, or overrule a guess."""

    target: str | None = None
    problem: Literal["classification", "regression"] | None = None
    group: str | None = None
    time: str | None = None
    split: Literal["auto", "random", "similar"] = "auto"
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_row: int | None = Field(default=None, ge=0)
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    missing: Words = ()
    not_missing: Words = ()
    drop: Words = ()
    categorical: Words = ()
    numeric: Words = ()
    drop_rare_classes: bool = False
    max_size: float = Field(default=MAX_SIZE_MB, gt=0)


def fold(text: str) -> str:
    """`text` normalised for comparison, so that case, extra whitespace and the Unicode form make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).strip("\0").casefold().split())


def find_column(wanted: str, names: Collection[str], option: str, encoding: str | None = None) -> str:
    """The column that a user means by `wanted`, which they gave to `option`."""
    if wanted in names:
        return wanted
    matches = [name for name in names if fold(name) == fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise GmulabError(f'{option} "{wanted}" could be any of {matches}. Spell it exactly as one of them.')
    spellings = {fold(name): name for name in names}
    near = [f'"{spellings[key]}"' for key in difflib.get_close_matches(fold(wanted), spellings)]
    if near:
        hint = f"did you mean {' or '.join(near)}?"
    else:
        hint = f"the columns are {', '.join(list(names)[:30])}{', ...' if len(names) > 30 else ''}"
    raise GmulabError(
        f'{option} "{wanted}" is not a column ({hint}). If the names were read wrongly, set --header-row'
        + (f", --separator or --encoding (the file was read as {encoding})." if encoding else ".")
    )


class OpenmlTask(StrictModel):
    """An OpenML task, and what is known of it beforehand. A copy that differs from these facts is refused.

    `mirror` is the name of its ARFF file in a mirror folder, less ".arff" or ".arff.gz". `shape` is its rows and
    columns, with the target and the `ignored` first columns. `shares` are the percentages of the largest and smallest
    class, and `md5` is that of OpenML's own file, which tells whether a mirror's rows are in OpenML's order.
    """

    task_id: int = Field(gt=0)
    mirror: str | None = None
    shape: tuple[int, int] | None = None
    ignored: int = Field(default=0, ge=0)
    shares: tuple[float, float] | None = None
    md5: str | None = None


def checked_options(model: type[Model], options: Mapping[str, Any], what: str) -> Model:
    """Validate a command's `options` for reading `what` as a `model`. An error names the flag at fault."""
    try:
        return model(**options)
    except ValidationError as error:
        problem = error.errors()[0]
        if problem["type"] == "extra_forbidden":
            raise GmulabError(f"{flag(str(problem['loc'][0]))} does not apply to {what}. Leave it out.") from None
        raise GmulabError(f"{flag(str(problem['loc'][0]))} cannot be {problem['input']!r}. {problem['msg']}.") from None


def flag(key: str) -> str:
    """The command-line option for a key of a dataset's entry."""
    return "--" + {"size": "image-size", "problem": "task"}.get(key, key.replace("_", "-"))
