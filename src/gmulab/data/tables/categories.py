"""Which cells are spellings of one category."""

import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa

from gmulab.data.tables.options import fold

# Each cell's position among the distinct values, or -1 if it is empty, and those values.
Factors = tuple[np.ndarray, list[Any]]


def factorize(cells: pa.ChunkedArray) -> Factors:
    encoded = cells.dictionary_encode().combine_chunks()
    codes = encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices
    return codes.to_numpy(), encoded.dictionary.to_pylist()


def as_categories(
    codes: np.ndarray, distinct: list[Any], missing: set[str], *, merge: bool = True
) -> tuple[np.ndarray, list[str], list[str]]:
    """Turn the result of `factorize` into new codes, their sorted categories, and remarks on merged spellings.

    Values in `missing` get the code -1. With `merge`, spellings that share a `spelling_key` become one category.
    """
    names = list(map(_name, distinct))
    counts = np.bincount(codes + 1, minlength=len(distinct) + 1)[1:]
    spellings: dict[str, list[str]] = {}
    # The commonest spelling comes first, and names the category.
    for _, name in sorted(zip((-counts).tolist(), names, strict=True)):
        if fold(name) not in missing:
            spellings.setdefault(spelling_key(name) if merge else name, []).append(name)
    groups = sorted(spellings.values())
    position = {name: code for code, group in enumerate(groups) for name in group}
    codes = np.array([position.get(name, -1) for name in names] + [-1], np.int32).take(codes)
    merged = [" = ".join(f'"{name}"' for name in dict.fromkeys(group)) for group in groups if len(set(group)) > 1]
    more = [f"{len(merged) - 3} more merged"] if len(merged) > 3 else []
    return codes, [group[0] for group in groups], merged[:3] + more


def other_spellings(factors: Factors, codes: np.ndarray, categories: list[str]) -> dict[str, str]:
    """Map each other spelling of a category to its name. `codes` and `categories` come from `as_categories`."""
    written, distinct = factors
    code_of = np.full(len(distinct) + 1, -1)
    code_of[written] = codes
    pairs = zip(map(str, distinct), code_of[:-1].tolist(), strict=True)
    return {cell: categories[code] for cell, code in pairs if code >= 0 and cell != categories[code]}


def spelling_key(name: str) -> str:
    # In codes as short as "A" and "a", or "AA" and "Aa", the case usually matters, so they are not merged.
    return fold(name).rstrip(".") if len(name) > 2 or fold(name) in ("no", "ok") else name


def _name(value: object) -> str:
    if isinstance(value, float):
        return np.format_float_positional(value, trim="-")
    name = " ".join(unicodedata.normalize("NFC", str(value)).replace("\0", "").split())
    return name.lower() if name.lower() in ("true", "false") else name
